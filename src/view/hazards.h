// What a copy of several pieces must know before it writes the first.
#pragma once

#include "view/transfer.h"

typedef struct tvi_hazards {
    bool overlap;        ///< the destination may share elements with the source
    bool can_fail;       ///< some value step of the source checks for overflow
    bool lasting_damage; ///< the destination has a leaf that is neither memory nor disposable
} tvi_hazards;

/// Fails if the destination overlaps itself.
tv_status tvi_find_hazards(const tv_view *dst, const tv_view *src, tvi_hazards *hazards);
