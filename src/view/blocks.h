// How a piece is cut into the blocks that storage other than memory is asked for.
#pragma once

#include "view/foreign.h"

/// The smallest request that covers one side of a piece. With `use_steps`, it may skip elements.
void tvi_request_for(tvi_request *request, const tvi_side *side, const tv_extents *shape,
                     bool use_steps);

/// Points a side at `block`, a storage of memory that holds just the request.
void tvi_enter_block(tvi_side *side, const tv_extents *shape, const tvi_request *request,
                     const tvi_storage *block);

/// The first `size` indices of `axis` go apart from the rest. An axis of -1 means no cut.
typedef struct tvi_cut {
    int axis;
    int64_t size;
} tvi_cut;

/// Cuts until the request holds no element that the side does not touch; or, for reading, until
/// the gaps that are left cost less than more calls would.
tvi_cut tvi_cut_at_gaps(const tvi_side *side, const tv_extents *shape, const tvi_request *request,
                        bool write);

/// Cuts until the side lies within one piece of its storage.
tvi_cut tvi_cut_at_pieces(const tvi_side *side, const tv_extents *shape);

/// Cuts until the request fits in `limit` bytes, and further while that costs no speed.
tvi_cut tvi_cut_to_size(const tvi_transfer *piece, const tvi_side *side, const tvi_request *request,
                        int64_t limit);
