// The range and mean of a tensor's values.
#include "statistics.h"

#include <math.h>

static long double value_at(const void *values, tv_dtype wide, size_t i)
{
    switch (wide) {
    case TV_I64: return (long double)((const int64_t *)values)[i];
    case TV_U64: return (long double)((const uint64_t *)values)[i];
    case TV_F64: return ((const double *)values)[i];
    default: return hypot(((const double *)values)[2 * i], ((const double *)values)[2 * i + 1]);
    }
}

static tv_status accumulate(void *context, const tv_region *region, const void *values, size_t size)
{
    (void)region;
    statistics s = *(statistics *)context;
    long double sum = 0;
    for (size_t i = 0, count = size / tv_dtype_size(s.wide); i < count; i++) {
        long double x = value_at(values, s.wide, i);
        if (isfinite(x)) {
            if (x < s.least)
                s.least = x;
            if (x > s.most)
                s.most = x;
            sum += x;
            s.finite++;
        } else {
            ++*(isnan(x) ? &s.nans : &s.infinities);
        }
    }
    s.sum += sum;
    *(statistics *)context = s;
    return TV_OK;
}

tv_status gather_statistics(tv_view *view, statistics *s)
{
    *s = (statistics){.wide = tv_is_quantized(view) ? TV_F64 : tv_dtype_widest(tv_dtype_of(view)),
                      .least = INFINITY,
                      .most = -INFINITY};
    tv_extents shape = tv_shape(view);
    tv_copy_options options = interruptible();
    TV_AUTO tv_view *sink =
        tv_from_storage(&(tv_storage_ops){.write = accumulate}, s, s->wide, &shape, NULL);
    return tv_copy(sink, view, &options);
}
