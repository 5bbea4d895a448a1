// Views and copies. Files are in io.h, OpenCL devices in opencl.h, the kernel writer in writer.h,
// and storage of your own in backend.h. All of them keep to these rules:
//
// - Arguments are borrowed. A returned view is a new reference, unless it is said to be borrowed.
//   What is counted has `retain` and `release`; what has one owner has `free` or `close`.
// - A function that fails returns NULL or a status, and leaves a message: see base.h.
// - What is written comes first, as in an assignment: tv_copy(dst, src), tv_extents_add(out, a, b).
//   What is asked comes first too, and the answer last: tv_strides(view, &strides).
// - In options, zero is the default, and a NULL pointer stands for all defaults. Leave `reserved`
//   fields zero.
// - A buffer is followed by its size in bytes, and an array by its count.
// - A function that fills `text` works as snprintf does: the text is cut to fit `size` and always
//   ended, and the result is the length of the whole. tv_explain_copy() alone returns its text,
//   since it can fail.
// - `tv_X_of(object)` gives the tv_X that an object has. `tv_X_name` and `tv_X_from_name` spell a
//   tv_X, and read it.
// - Axes run outermost first, and axis -1 is the innermost.
// - Names that end in '_' are private.
#ifndef TENVIEW_TENVIEW_H
#define TENVIEW_TENVIEW_H

#include "access.h"
#include "accessor.h"
#include "base.h"
#include "compare.h"
#include "compose.h"
#include "copy.h"
#include "device.h"
#include "dlpack.h"
#include "dtype.h"
#include "extents.h"
#include "geometry.h"
#include "image.h"
#include "layouts.h"
#include "memory.h"
#include "padding.h"
#include "plan.h"
#include "quantization.h"
#include "resample.h"
#include "resize.h"
#include "runtime.h"
#include "subtensor.h"
#include "tensor_layout.h"
#include "view.h"

#endif
