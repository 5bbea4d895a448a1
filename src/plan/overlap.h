// Which elements of strided layouts lie on the same bytes.
#pragma once

#include "plan/plan.h"

typedef enum tvi_answer {
    TVI_NO,
    TVI_YES,
    TVI_UNKNOWN, ///< the strides are too tangled to tell in bounded time
} tvi_answer;

/// Do two elements of the plan's destination share a bit?
tvi_answer tvi_overlaps_itself(const tvi_plan *plan);

/// Could an element of `a` share a bit with one of `b`? `distance` is the address of b's buffer
/// less that of a's, in bytes. Where doubt only costs a slower copy, the search need not be
/// `thorough`, and gives up early.
bool tvi_may_overlap(const tvi_layout *a, const tvi_layout *b, int64_t distance, bool thorough);

/// Looks for an element that starts `offset` bits after element (0, 0, ...).
tvi_answer tvi_find_element(const tvi_layout *layout, int64_t offset, tv_extents *index);

typedef enum tvi_order {
    TVI_NO_SAFE_ORDER,
    TVI_ASCENDING,
    TVI_DESCENDING,
} tvi_order;

/// An order of the nest in which no write lands on an element that is still to be read. `distance`
/// is the address of the source's buffer less that of the destination's.
tvi_order tvi_safe_order(const tvi_plan *plan, int64_t distance);
