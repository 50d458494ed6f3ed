// One layer of a network on the CPU. Each output is one sum in a fixed order, whatever the tiles and the threads.
#pragma once

// Height, width and channels. The strides count bytes.
struct Features {
    char* data;  // null where an operand is absent
    bool narrow;  // bfloat16 in place of floats, for the convolver that works in it
    int height, width, channels;
    long long row_stride, site_stride;
};

// result = (convolved + bias, rectified if asked) * times + plus. Beyond its border, the input is 0.
struct Convolution {
    Features result, input;
    Features times;  // one channel scales all
    Features plus;
    const float* weights;  // [vector of outputs][row][column][word of inputs][lane]
    const float* bias;     // padded to whole vectors
    int rows, columns;     // of the window; an odd one is centred, and an even one steps by its own size
    bool rectified;
};

struct Convolver {
    int lanes;
    int inputs_in_word;  // 1 float, or 2 in bfloat16
    void (*run)(const Convolution& layer, int first_row, int end_row);
};

extern const Convolver baseline_convolver, avx2_convolver, avx512_convolver;
