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

/// The cut that a piece needs before its destination (with `write`) or source can be asked for it,
/// if any. Sets `request` to what would be asked.
tvi_cut tvi_cut_to_block(const tvi_transfer *piece, bool write, const tvi_copier *copier,
                         tvi_request *request);

/// Cuts until a side lies within one part of its storage: a group, or once that is open a piece.
tvi_cut tvi_cut_at_parts(const tvi_transfer *piece, bool write, const tvi_copier *copier);

/// The cut that the copier makes next in a piece of which a side is not memory.
tvi_cut tvi_next_cut(const tvi_transfer *piece, const tvi_copier *copier);

/// True if the destination takes one part at a time, and the piece has several.
bool tvi_spans_parts(const tvi_transfer *piece, const tvi_copier *copier);

/// True if the source lies within one encoded piece, which is best kept while it is written out.
bool tvi_is_one_loan(const tvi_transfer *piece);

/// Narrows a piece to one of the blocks that it will be cut into.
void tvi_narrow_to_typical_block(tvi_transfer *piece, const tvi_copier *copier);

/// The shape of the blocks of up to `limit` bytes that would suit one side alone.
tv_extents tvi_block_for_side(const tvi_transfer *piece, bool write, int64_t limit);

/// The bytes of one piece of a storage if it is encoded, and otherwise 0.
double tvi_encoded_bytes(const tvi_storage *storage);

/// The work of reading or writing a side, as a multiple of that for its elements alone.
double tvi_overhead(const tvi_side *side, const tv_extents *shape);
