// All of the core library. Files are in io.h, and storage of your own in backend.h.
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
