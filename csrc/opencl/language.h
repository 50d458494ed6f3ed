// The names that the kernels take from a backend, for OpenCL C 1.2. backends/opencl_source.py adds the launchers.
#pragma OPENCL FP_CONTRACT OFF

#define GLOBAL __global
#define OUT
#define FUNCTION static inline
#define UNROLL _Pragma("unroll")
#define VECTORISE
#define EXPECT(address)
#define LANE(vector, index) shuffle(vector, (uint2)(index)).s0
#define RUN 4  // the fewest: a GPU wants many small sites
#define SHUFFLE_HALVES(v, a, b, c, d) shuffle(v, (uint8)(a, b, c, d, 4 + a, 4 + b, 4 + c, 4 + d))
#define SHUFFLE_TWO(first, second, a, b, c, d) shuffle2(first, second, (uint4)(a, b, c, d))

typedef long wide;
typedef long4 wide4;

FUNCTION float4 make4(float a, float b, float c, float d) { return (float4)(a, b, c, d); }
FUNCTION float4 all4(float a) { return (float4)(a); }
FUNCTION float8 all8(float a) { return (float8)(a); }
FUNCTION float8 join(float4 a, float4 b) { return (float8)(a, b); }
FUNCTION float4 load_twos(GLOBAL const float* first, GLOBAL const float* second) { return (float4)(vload2(0, first), vload2(0, second)); }
FUNCTION float4 low(float8 v) { return v.lo; }
FUNCTION float4 high(float8 v) { return v.hi; }

typedef struct {
    int x, y;
    bool interior;
    int height;  // of the output
} Site;

FUNCTION bool owns_row(Site site, int y) { return y >= 0 && y < site.height; }

// In two halves with a carry, because not every device has 64-bit atomics. The total is the same in any order.
FUNCTION void add_atomically(GLOBAL wide* sum, wide amount) {
    volatile GLOBAL uint* halves = (volatile GLOBAL uint*)sum;
    const uint lower = (uint)amount, before = atomic_add(halves, lower);
    const uint upper = (uint)((ulong)amount >> 32) + (before + lower < before);
    if (upper) atomic_add(halves + 1, upper);
}

FUNCTION wide4 make_wide4(wide a, wide b, wide c, wide d) { return (wide4)(a, b, c, d); }
FUNCTION void deposit(GLOBAL wide* sums, wide4 amounts) {
    add_atomically(sums, amounts.s0), add_atomically(sums + 1, amounts.s1);
    add_atomically(sums + 2, amounts.s2), add_atomically(sums + 3, amounts.s3);
}

// From an array's memory, its offset in elements, and its shape and stride as cpu/kernel_table.h has them.
#define AS_Planes(data, offset, s) {data + offset, s.s2, s.s1, s.s0, s.s3}
#define AS_Pixels(data, offset, s) {data + offset, s.s1, s.s0, s.s2, s.s3}
#define AS_Sums(data, offset, s) {data + offset, s.s1, s.s0}
#define AS_Offsets(data, offset, s) {data + offset, s.s2}
