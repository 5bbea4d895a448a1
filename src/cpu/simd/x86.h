// The primitives that AVX2 and AVX-512 spell alike.
#pragma once

#include <immintrin.h>

// GCC 16 turns the intrinsics for floats into a comparison and a blend, three times the work.
#define SIMD_ONE_INSTRUCTION(name, type, instruction)                                              \
    SIMD_INLINE type name(type a, type b)                                                          \
    {                                                                                              \
        type result;                                                                               \
        __asm__(instruction " %2, %1, %0" : "=v"(result) : "v"(a), "v"(b));                        \
        return result;                                                                             \
    }

SIMD_ONE_INSTRUCTION(simd_min_i16, vi16, "vpminsw")
SIMD_ONE_INSTRUCTION(simd_max_i16, vi16, "vpmaxsw")
SIMD_ONE_INSTRUCTION(simd_min_i32, vi32, "vpminsd")
SIMD_ONE_INSTRUCTION(simd_max_i32, vi32, "vpmaxsd")
SIMD_ONE_INSTRUCTION(simd_min_f32, vf32, "vminps")
SIMD_ONE_INSTRUCTION(simd_max_f32, vf32, "vmaxps")
SIMD_ONE_INSTRUCTION(simd_min_f64, vf64, "vminpd")
SIMD_ONE_INSTRUCTION(simd_max_f64, vf64, "vmaxpd")
