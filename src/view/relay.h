// Copies between two storages that want different blocks, by way of a third.
#pragma once

#include "view/copier.h"

/// Copies a piece of which a side is not memory. If no blocks within the budget suit both sides, it
/// goes through a temporary file.
tv_status tvi_copy_or_relay(tvi_transfer *piece, tvi_copier *copier);

/// Reads all of a block into memory, and then writes it in the parts that its destination takes.
tv_status tvi_relay_in_memory(tvi_transfer *block, tvi_copier *copier);

/// Copies through memory that lies as the destination does, a large block at a time. The rows of a
/// reshape then follow each other on both sides.
tv_status tvi_relay_in_rows(tvi_transfer *transfer, tvi_copier *copier);
