// Single values: widening them, and writing them as text.
#include "base/error.h"
#include "view/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tv_scalar tv_scalar_of(tv_dtype dtype, const void *value)
{
    tv_scalar scalar = {.dtype = dtype};
    if (value)
        memcpy(scalar.bytes, value, tv_dtype_size(dtype));
    return scalar;
}

/// The fewest digits that read back as the same float32, or with `wide` the same float64.
static int digits_for(double value, bool wide)
{
    int digits = wide ? 15 : 6;
    for (char text[32]; digits < 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((wide ? strtod(text, NULL) : strtof(text, NULL)) == value)
            break;
    }
    return digits;
}

size_t tv_scalar_text(const tv_scalar *scalar, char *text, size_t size)
{
    tvi_text out = tvi_text_start(text, size);
    tv_dtype wide = scalar ? tv_dtype_widest(scalar->dtype ? scalar->dtype : TV_U8) : TV_NO_DTYPE;
    TV_AUTO tv_view *constant = wide ? tvi_constant(scalar, wide) : NULL;
    union {
        double parts[2];
        int64_t integer;
        uint64_t natural;
    } value;
    if (!constant) {
        tvi_text_add(&out, "invalid");
        return out.length;
    }
    memcpy(&value, constant->storage->buffer, tv_dtype_size(wide));
    bool is_f64 = tvi_types[scalar->dtype].part == TV_F64;
    if (wide == TV_I64)
        tvi_text_add(&out, "%" PRId64, value.integer);
    else if (wide == TV_U64)
        tvi_text_add(&out, "%" PRIu64, value.natural);
    else
        tvi_text_add(&out, "%.*g", digits_for(value.parts[0], is_f64), value.parts[0]);
    if (wide == TV_C128)
        tvi_text_add(&out, "%+.*gj", digits_for(value.parts[1], is_f64), value.parts[1]);
    return out.length;
}
