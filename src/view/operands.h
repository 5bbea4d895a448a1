// The operands of a copy or a plan: its two views, checked, and with quantization and pixel formats
// turned into value steps.
#pragma once

#include "view/transfer.h"

typedef struct tvi_operands {
    tv_view *dst, *src; ///< they have no labels that a copy must mind
    tv_view *values;    ///< the source where it can overflow, on the axes that the user knows
    tvi_step step;      ///< the copy's own conversion
    bool made;          ///< the views are references of their own, not borrowed
} tvi_operands;

/// For pinned views. Release the operands even if this fails.
tv_status tvi_operands_init(tvi_operands *operands, tv_view *dst, tv_view *src,
                            const tv_copy_options *options);

static inline void tvi_operands_release(const tvi_operands *operands)
{
    if (operands->made) {
        tv_release(operands->dst);
        tv_release(operands->src);
        tv_release(operands->values);
    }
}
