// Conversions need round-to-nearest, subnormals and masked exceptions, whatever the host has set.
// <fenv.h> would bring in libm, and knows nothing of flush-to-zero.
#pragma once

#include <stdint.h>

#if defined(__x86_64__)
// MXCSR. Its low bits only record exceptions.
enum {
    TVI_DEFAULT_FLOAT_MODE = 0x1f80,
    TVI_FLOAT_FLAGS = 0x3f
};

static inline uint32_t tvi_read_float_mode(void)
{
    uint32_t mode;
    __asm__ volatile("stmxcsr %0" : "=m"(mode));
    return mode;
}

static inline void tvi_write_float_mode(uint32_t mode)
{
    __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory");
}
#elif defined(__aarch64__)
enum {
    TVI_DEFAULT_FLOAT_MODE = 0,
    TVI_FLOAT_FLAGS = 0
};

static inline uint32_t tvi_read_float_mode(void)
{
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return (uint32_t)mode;
}

static inline void tvi_write_float_mode(uint32_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
}
#else
#error "tenview knows the floating-point modes of x86-64 and AArch64 only"
#endif

/// Sets the default mode, and returns the host's for tvi_leave_float_mode().
static inline uint32_t tvi_enter_float_mode(void)
{
    uint32_t host = tvi_read_float_mode();
    if ((host & ~(uint32_t)TVI_FLOAT_FLAGS) != TVI_DEFAULT_FLOAT_MODE)
        tvi_write_float_mode(TVI_DEFAULT_FLOAT_MODE);
    return host;
}

static inline void tvi_leave_float_mode(uint32_t host)
{
    if ((host & ~(uint32_t)TVI_FLOAT_FLAGS) != TVI_DEFAULT_FLOAT_MODE)
        tvi_write_float_mode(host);
}
