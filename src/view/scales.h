// The scales of quantized views, and the value steps between their codes and real values.
#pragma once

#include "plan/step.h"
#include "view/view.h"

#include <tenview/quantization.h>

/// The gauge of a quantized view, along its own axes.
void tvi_gauge_of(const tv_view *view, tvi_gauge *gauge);

/// Returns `view` with a gauge that lies along its axes. It takes over the reference, which may be
/// NULL.
tv_view *tvi_put_scales(tv_view *view, const tvi_gauge *gauge);

/// True if two quantized views of one shape have the same type and parameters.
tv_status tvi_same_scales(const tv_view *a, const tv_view *b, bool *same);

/// Returns the real values of a quantized view, and any other view as it is.
tv_view *tvi_real(tv_view *view);

/// Returns the codes, of type `dtype`, for the real values of `view`, as a plain view.
tv_view *tvi_codes_for(tv_view *view, tv_dtype dtype, const tvi_gauge *gauge, tv_rounding rounding,
                       tv_overflow overflow);

/// Fails if `view` is quantized, and `dtype` is a plain integer type.
tv_status tvi_check_real_target(const tv_view *view, tv_dtype dtype);

/// Fails unless the type can hold codes.
tv_status tvi_check_code_type(tv_dtype dtype);

/// Puts a table in the public form, with scales of type `scale_dtype`.
tv_status tvi_publish_table(const tvi_table *table, const tvi_grid *grid, tv_dtype code_dtype,
                            tv_dtype scale_dtype, tv_quantization *out);
