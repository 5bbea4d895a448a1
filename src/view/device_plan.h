// Putting a piece into the public form of a plan, and handing it to its device.
#pragma once

#include "view/device_copy.h"

enum {
    TVI_MOST_INPUTS = 5,
    TVI_MOST_OWN_AXES = 3
};

/// A tensor of a plan in the making.
typedef struct tvi_term {
    const tvi_allocation *allocation;
    tvi_layout layout; ///< along the axes of the piece
    int own_rank;      ///< the axes that it has besides
    int64_t own_sizes[TVI_MOST_OWN_AXES], own_strides[TVI_MOST_OWN_AXES];
} tvi_term;

/// Runs or explains a piece whose values come from `inputs`, on the device of its destination.
/// Fails with TV_ERR_UNSUPPORTED if that declines.
tv_status tvi_offer_plan(const tvi_transfer *piece, tv_method method, const tvi_term *inputs,
                         int count, tvi_copier *copier);

/// The same, for a piece between two leaves on one device.
tv_status tvi_offer_piece(const tvi_transfer *piece, tvi_copier *copier);

/// Starts the piece's line in the copier's story.
void tvi_start_story(const tvi_transfer *piece, const tvi_copier *copier);
