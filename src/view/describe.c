// A view in one line of text.
#include "base/text.h"
#include "view/axes.h"

#include <tenview/memory.h>

size_t tv_describe(const tv_view *view, char *text, size_t size)
{
    static const char *const ACCESS[] = {"no access", "read-only", "write-only", "read-write"};
    tvi_text out = tvi_text_start(text, size);
    if (!view) {
        tvi_text_add(&out, "no view");
        return out.length;
    }
    const tvi_storage *storage = view->storage;
    tvi_text_add(&out, "%s%s%s ", view->scales ? "quantized " : "",
                 storage->layout.swapped ? "big-endian " : "",
                 tv_pixel_format_of(view) ? tv_pixel_format_name(tv_pixel_format_of(view))
                                          : tvi_types[storage->layout.dtype].name);
    tvi_text_add_shape(&out, view);
    tvi_text_add(&out, " ");
    storage->class->describe(storage, &out);

    tv_extents strides;
    bool in_bits = tvi_is_half_byte(storage->layout.dtype);
    if (tvi_has_strides(storage) &&
        (in_bits ? tv_bit_strides : tv_strides)(view, &strides) == TV_OK) {
        tvi_text_add(&out, ", %sstrides ", in_bits ? "bit " : "");
        tvi_text_add_extents(&out, &strides);
    }
    tvi_text_add(&out, ", %s", ACCESS[tv_capabilities(view) & TV_CAN_READ_WRITE]);
    return out.length;
}
