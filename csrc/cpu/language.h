// The part of OpenCL C that the kernels use, for a C++ compiler. The launcher includes it in an unnamed namespace.
#pragma once

#define GLOBAL
#define OUT
#define FUNCTION inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#define VECTORISE _Pragma("GCC unroll 1")  // a loop that is unrolled first is often left scalar
#define EXPECT(address) __builtin_prefetch(address, 0, 2)  // it may lie outside any array
#define LANE(vector, index) (vector)[index]
#define RUN 16  // pixels of a row that make one site, for kernels that take runs; a multiple of 4

typedef float float4 __attribute__((vector_size(16)));
typedef float float8 __attribute__((vector_size(32)));
typedef int int4 __attribute__((vector_size(16)));
typedef int int8 __attribute__((vector_size(32)));
typedef long long wide;
typedef wide wide4 __attribute__((vector_size(32), aligned(8), may_alias));

FUNCTION float4 make4(float a, float b, float c, float d) { return float4{a, b, c, d}; }
FUNCTION float4 all4(float a) { return float4{a, a, a, a}; }
FUNCTION float8 all8(float a) { return float8{a, a, a, a, a, a, a, a}; }

#ifdef __AVX2__
FUNCTION float8 join(float4 a, float4 b) { return _mm256_insertf128_ps(_mm256_castps128_ps256(a), b, 1); }
FUNCTION float4 low(float8 v) { return _mm256_castps256_ps128(v); }
FUNCTION float4 high(float8 v) { return _mm256_extractf128_ps(v, 1); }
#define SHUFFLE_HALVES(v, a, b, c, d) float8(_mm256_permute_ps(v, _MM_SHUFFLE(d, c, b, a)))
#else
FUNCTION float8 join(float4 a, float4 b) { return float8{a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]}; }
FUNCTION float4 low(float8 v) { return float4{v[0], v[1], v[2], v[3]}; }
FUNCTION float4 high(float8 v) { return float4{v[4], v[5], v[6], v[7]}; }
#define SHUFFLE_HALVES(v, a, b, c, d) float8{v[a], v[b], v[c], v[d], v[4 + a], v[4 + b], v[4 + c], v[4 + d]}
#endif

#ifdef __clang__
#define SHUFFLE_TWO(first, second, a, b, c, d) __builtin_shufflevector(first, second, a, b, c, d)
#else
#define SHUFFLE_TWO(first, second, a, b, c, d) __builtin_shuffle(first, second, int4{a, b, c, d})
#endif

template <class Vector>
FUNCTION Vector load_unaligned(const float* from) {
    Vector value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}
FUNCTION float4 vload4(int index, const float* from) { return load_unaligned<float4>(from + 4 * index); }
FUNCTION float8 vload8(int index, const float* from) { return load_unaligned<float8>(from + 8 * index); }
FUNCTION float4 load_twos(const float* first, const float* second) {
    typedef double double2 __attribute__((vector_size(16)));
    return float4(double2{load_unaligned<double>(first), load_unaligned<double>(second)});
}
FUNCTION void vstore4(float4 value, int index, float* to) { __builtin_memcpy(to + 4 * index, &value, sizeof value); }
FUNCTION void vstore8(float8 value, int index, float* to) { __builtin_memcpy(to + 8 * index, &value, sizeof value); }

// As in OpenCL, a NaN in the first argument gives the second.
template <class T>
FUNCTION T fmin(T a, T b) { return a < b ? a : b; }
template <class T>
FUNCTION T fmax(T a, T b) { return a > b ? a : b; }
FUNCTION int min(int a, int b) { return fmin(a, b); }
FUNCTION int max(int a, int b) { return fmax(a, b); }
template <class T>
FUNCTION T clamp(T value, T least, T most) { return fmin(fmax(value, least), most); }

FUNCTION float fabs(float value) { return __builtin_fabsf(value); }
FUNCTION float4 fabs(float4 value) { return float4(int4(value) & 0x7fffffff); }
FUNCTION float8 fabs(float8 value) { return float8(int8(value) & 0x7fffffff); }
FUNCTION float copysign(float size, float sign) { return __builtin_copysignf(size, sign); }
FUNCTION float4 copysign(float4 size, float4 sign) { return float4(int4(fabs(size)) | (int4(sign) & ~0x7fffffff)); }
FUNCTION float sqrt(float value) { return __builtin_sqrtf(value); }
#ifdef __SSE2__
FUNCTION float4 sqrt(float4 value) { return _mm_sqrt_ps(value); }
FUNCTION bool any(int4 mask) { return _mm_movemask_ps(float4(mask)) != 0; }
#else
FUNCTION float4 sqrt(float4 v) { return float4{sqrt(v[0]), sqrt(v[1]), sqrt(v[2]), sqrt(v[3])}; }
FUNCTION bool any(int4 mask) { return (mask[0] | mask[1] | mask[2] | mask[3]) != 0; }
#endif
#ifdef __AVX2__
FUNCTION float8 sqrt(float8 value) { return _mm256_sqrt_ps(value); }
#else
FUNCTION float8 sqrt(float8 value) { return join(sqrt(low(value)), sqrt(high(value))); }
#endif
FUNCTION int4 convert_int4(float4 value) { return __builtin_convertvector(value, int4); }
FUNCTION float4 convert_float4(int4 value) { return __builtin_convertvector(value, float4); }

struct Site {
    int x, y;
    bool interior;           // x is known to have a pixel on each side
    int first_row, end_row;  // the band of the output that this thread owns
};

// Adds to four sums that other sites add to as well. Here each thread owns a band, so it needs no atomic.
FUNCTION bool owns_row(Site site, int y) { return y >= site.first_row && y < site.end_row; }
FUNCTION wide4 make_wide4(wide a, wide b, wide c, wide d) { return wide4{a, b, c, d}; }
FUNCTION void deposit(wide* sums, wide4 amounts) { *reinterpret_cast<wide4*>(sums) += amounts; }
