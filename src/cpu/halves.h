// Copies whose source or destination has 4-bit elements that share bytes. Block by block, those are
// unpacked into scratch or packed from it, and everything in between is an ordinary copy.
#pragma once

#include "cpu/program.h"

/// The other half of a byte that is written is left as it is, also if another thread writes it.
tv_status tvi_run_halves(const tvi_plan *plan, const tvi_target *target, uint8_t *dst,
                         const uint8_t *src, tvi_control *control);
