// Choosing a tier of kernels.
#pragma once

#include "cpu/kernels/kernels.h"

/// The tiers that this CPU can run, from the portable one up; NULL past the last.
const tvi_kernels *tvi_tier_at(int index);

/// The tier in use. Fails, and returns NULL, if TENVIEW_TIER names none of them.
const tvi_kernels *tvi_current_tier(void);
