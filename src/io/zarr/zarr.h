// What the two halves of the Zarr format share.
#pragma once

#include "io/format.h"

tv_status tvi_zarr_save(const tvi_saving *saving);
