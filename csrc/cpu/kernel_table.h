// What the bindings know about a compiled kernel.
#pragma once

struct Argument {
    void* data;
    int shape[3];
    int stride;  // elements from one index of the first axis to the next
    double number;
};

struct Kernel {
    const char* name;
    // A letter an argument: P Planes, X Pixels, O Offsets, S Sums, f float, i int. The first sets the grid.
    const char* signature;
    // A scatter reads many rows for each band of output, so it wants as few bands as there are threads.
    bool scatters;
    void (*run)(const Argument* arguments, int first_row, int end_row);
};

// Each table ends with a kernel that has no name.
const Kernel* baseline_kernels();
const Kernel* avx2_kernels();
const Kernel* avx512_kernels();
