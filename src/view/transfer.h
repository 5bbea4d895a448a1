// A transfer: one box of indices, mapped onto a destination and a source.
//
// Walking a transfer resolves derived storages, cutting the box where it has to, until both sides
// of each piece are leaves. Every copy, plan and check goes this one way.
#pragma once

#include "plan/plan.h"
#include "view/view.h"

/// An index map like a view's, except that several axes may run along one axis of the storage.
struct tvi_side {
    const tvi_storage *storage;
    int axis[TV_MAX_RANK];     ///< of the storage, or -1
    int64_t step[TV_MAX_RANK]; ///< 0 with no axis
    int64_t origin[TV_MAX_RANK];
};

/// The shape is never empty.
struct tvi_transfer {
    tv_extents shape;
    tvi_side dst, src;
    const tvi_chain *chain; ///< the value steps between the source's storage and the destination
    tvi_index index;        ///< for those
};

struct tvi_visitor {
    /// Called for each piece, which it may change.
    tv_status (*visit)(tvi_transfer *piece, tvi_visitor *self);
    /// Where the destination is a leaf but not memory, the source is left as it is at its first
    /// composite, so that each block can be put together before it is written. And a composite in
    /// memory is left whole where the source is computed, so that its pieces share each strip.
    bool takes_composites;
};

/// Sets up a transfer over the shape of `dst`, to which `src` broadcasts. That shape may turn out
/// empty; the transfer must then not be walked.
tv_status tvi_transfer_init(tvi_transfer *transfer, const tv_view *dst, const tv_view *src,
                            const tvi_chain *chain);

/// Sets up a transfer, with no steps, from a region of `src` to all of a storage of that size.
void tvi_transfer_region(tvi_transfer *transfer, const tvi_storage *dst, const tv_view *src,
                         const tv_region *region);

/// Uses up `transfer`: its fields mean nothing afterwards.
tv_status tvi_walk(tvi_transfer *transfer, tvi_visitor *visitor);

/// Walk just one view, or a region of it that is not empty, as the source of pieces that have no
/// destination.
tv_status tvi_walk_view(const tv_view *view, tvi_visitor *visitor);
tv_status tvi_walk_region(const tv_view *view, const tv_region *region, tvi_visitor *visitor);

/// True for those pieces. Where they repeat elements, a walk may show each just once.
bool tvi_only_looks(const tvi_transfer *transfer);

/// Keeps `size` indices of an axis, from `begin` on.
void tvi_transfer_narrow(tvi_transfer *transfer, int axis, int64_t begin, int64_t size);

/// Moves the first `size` indices of an axis, fewer than it has, from `rest` to `first`.
void tvi_transfer_cut(tvi_transfer *rest, int axis, int64_t size, tvi_transfer *first);

/// The side of `copy` that corresponds to `side` of `transfer`.
static inline tvi_side *tvi_same_side(tvi_transfer *copy, const tvi_transfer *transfer,
                                      const tvi_side *side)
{
    return side == &transfer->dst ? &copy->dst : &copy->src;
}

/// Makes a side run along all of a storage that has the transfer's shape.
void tvi_side_over(tvi_side *side, const tvi_storage *storage);

/// Where a side's coordinates are indices of `view`, makes them coordinates of its storage.
void tvi_side_enter(tvi_side *side, const tv_extents *shape, const tv_view *view);

/// The coordinates that a side touches along one axis of its storage.
typedef struct tvi_reach {
    int64_t low, high; ///< inclusive
    int64_t count;     ///< how many of those between them
    int coarsest;      ///< the transfer's axis with the longest step along it, or -1
} tvi_reach;

tvi_reach tvi_side_reach(const tvi_side *side, const tv_extents *shape, int storage_axis);

/// How many leading indices of the coarsest axis keep the side from `begin` up to `end`.
int64_t tvi_side_fit(const tvi_side *side, const tv_extents *shape, const tvi_reach *reach,
                     int64_t begin, int64_t end);

/// The side's strides in its storage's layout.
void tvi_side_lower(const tvi_side *side, const tv_extents *shape, tvi_layout *layout);

/// For a storage that must be entered one row at a time. `inner` is a side whose coordinates along
/// `crossed` should stay from 0 up to `row`, and do not. This either folds an axis of the transfer
/// into whole rows and returns false, or cuts off `first` and returns true. So a run across many
/// rows becomes a head, a body and a tail.
bool tvi_transfer_part_rows(tvi_transfer *transfer, const tvi_side *inner, int crossed, int64_t row,
                            tvi_transfer *first);

/// For a piece between two leaves.
void tvi_transfer_plan(const tvi_transfer *piece, tvi_plan *plan);

/// A stretch of one axis of a derived storage, which shows a stretch of an input view.
typedef struct tvi_segment {
    int64_t begin, end;
    const tv_view *input;
    int64_t first; ///< the input's index at `begin`
    int direction; ///< 1, -1, or 0 to repeat that index
} tvi_segment;

typedef tvi_segment tvi_segment_finder(const tvi_storage *storage, int64_t coordinate);

/// Resolves a storage that consists of segments along `axis`, and is like its inputs on the others.
tv_status tvi_walk_segments(tvi_transfer *transfer, tvi_side *side, int axis,
                            tvi_segment_finder *segment_at, tvi_visitor *visitor);
