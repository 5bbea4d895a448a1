// Single values: converting them, and writing them as text.
#include "view/scalar.h"

#include "cpu/copy.h"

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

tv_status tvi_scalar_as(void *out, tv_dtype dtype, const tv_scalar *value)
{
    tv_dtype given = value->dtype == TV_NO_DTYPE ? TV_U8 : value->dtype;
    TV_TRY(tvi_check_dtype(given));
    tvi_layout to, from;
    tvi_layout_packed(&to, tvi_unpacked(dtype), TV_EXTENTS());
    tvi_layout_packed(&from, tvi_unpacked(given), TV_EXTENTS());
    return tvi_cpu_copy(out, &to, value->bytes, &from);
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
    union {
        double parts[2];
        int64_t integer;
        uint64_t natural;
    } value;
    if (!wide || tvi_scalar_as(&value, wide, scalar) != TV_OK) {
        tvi_text_add(&out, "invalid");
        return out.length;
    }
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
