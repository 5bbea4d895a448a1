// The rules of docs/values.md, as nodes. They work on bits wherever floats would need subnormals,
// so that only a conversion between float32 and float64 depends on the device.
#pragma once

#include "plan/step.h"
#include "writer/ir.h"

/// The type in which arithmetic on a real type is done.
tv_dtype tvi_working_type(tv_dtype dtype);

/// Converts the codes of one real type to those of another.
tvi_node *tvi_convert_codes(tvi_node *code, const tvi_step *step);

/// Whether each is a value that the step takes without overflow.
tvi_node *tvi_codes_fit(tvi_node *code, const tvi_step *step);

/// In casts.c: tvi_convert_codes(), as a call of a function if it is long.
tvi_node *tvi_cast(tvi_node *code, tv_dtype from, tv_dtype to, tv_rounding rounding,
                   tv_overflow overflow);
