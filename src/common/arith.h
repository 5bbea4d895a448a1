// Small integer arithmetic, checked where it can overflow.
#pragma once

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>

static_assert(sizeof(void *) == 8, "tenview needs a 64-bit platform");
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "tenview needs a little-endian platform"
#endif

#define TVI_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/// States an invariant, for readers and analysers. UndefinedBehaviorSanitizer checks it.
#define TVI_ASSUME(condition) ((condition) ? (void)0 : unreachable())

#define TVI_KIB INT64_C(1024)
#define TVI_MIB (1024 * TVI_KIB)

/// These return false on overflow.
static inline bool tvi_add(int64_t a, int64_t b, int64_t *sum)
{
    return !ckd_add(sum, a, b);
}

static inline bool tvi_multiply(int64_t a, int64_t b, int64_t *product)
{
    return !ckd_mul(product, a, b);
}

static inline int64_t tvi_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline size_t tvi_min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline int64_t tvi_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t tvi_clamp(int64_t x, int64_t low, int64_t high)
{
    return tvi_max(low, tvi_min(x, high));
}

static inline int64_t tvi_abs(int64_t x)
{
    return x < 0 ? -x : x;
}

/// Division that rounds down or up, for a dividend of either sign and a positive divisor.
static inline int64_t tvi_floor_div(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

static inline int64_t tvi_ceil_div(int64_t a, int64_t b)
{
    TVI_ASSUME(b > 0);
    return a / b + (a % b > 0);
}

static inline int64_t tvi_gcd(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
