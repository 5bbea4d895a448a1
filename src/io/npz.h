// What the two halves of the .npz format share.
#pragma once

#include "io/format.h"

tv_status tvi_npz_write(const tvi_saving *saving, const tvi_file *file);
