// Compiled once for each instruction set.
#include "cpu/convolution.h"

#include <cstdlib>
#include <cstring>

#ifdef __AVX2__
#include <immintrin.h>
#endif

// Nothing here has linkage, so code for one instruction set can never stand in for another's.
namespace {

// `sites` sums of two vectors each fill the registers.
#if defined(__AVX512BF16__)
constexpr int lanes = 16, sites = 12, inputs_in_word = 2;
#elif defined(__AVX2__)
constexpr int lanes = 8, sites = 6, inputs_in_word = 1;
#else
constexpr int lanes = 4, sites = 5, inputs_in_word = 1;
#endif
constexpr int chunk_words = 16, chunk_inputs = chunk_words * inputs_in_word;

typedef float Vector __attribute__((vector_size(4 * lanes)));
#define INLINE inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

INLINE int least(int a, int b) { return a < b ? a : b; }

#if defined(__AVX512BF16__)
INLINE __mmask16 first_lanes(int count) { return count >= lanes ? 0xffff : count <= 0 ? 0 : (1u << count) - 1; }
INLINE Vector load(const float* from, int count = lanes) { return _mm512_maskz_loadu_ps(first_lanes(count), from); }
INLINE void store(Vector value, float* to, int count) { _mm512_mask_storeu_ps(to, first_lanes(count), value); }
INLINE Vector add_products(Vector sum, const float* word, Vector weights) {
    return _mm512_dpbf16_ps(sum, __m512bh(_mm512_set1_ps(*word)), __m512bh(weights));
}
INLINE void pack_chunk(float* to, const float* from, int count) {
    store(Vector(_mm512_cvtne2ps_pbh(load(from + lanes, count - lanes), load(from, count))), to, lanes);
}
#else
INLINE void copy(void* to, const void* from, int count, int most) {
    if (count >= most) std::memcpy(to, from, 4 * most);
    else if (count > 0) std::memcpy(to, from, 4 * count);
}
INLINE Vector load(const float* from, int count = lanes) {
    Vector value = {};
    copy(&value, from, count, lanes);
    return value;
}
INLINE void store(Vector value, float* to, int count) { copy(to, &value, count, lanes); }
INLINE Vector add_products(Vector sum, const float* word, Vector weights) {
#ifdef __AVX2__
    return _mm256_fmadd_ps(_mm256_set1_ps(*word), weights, sum);
#else
    return sum + *word * weights;
#endif
}
INLINE void pack_chunk(float* to, const float* from, int count) { copy(to, from, count, chunk_words); }
#endif

INLINE float* site(const Features& image, int x, int y) { return image.data + y * image.row_stride + x * image.site_stride; }

// The input rows under the window, as [row][chunk][x][word], so that neighbouring sites lie a constant step apart.
class Window {
public:
    const int words, chunks, line;

    explicit Window(const Convolution& layer)
        : words((layer.input.channels + inputs_in_word - 1) / inputs_in_word),
          chunks((words + chunk_words - 1) / chunk_words),
          line((layer.input.width + sites + layer.columns) * chunk_words),
          layer_(layer),
          memory_(std::calloc(std::size_t(layer.rows) * chunks * line + chunk_words, 4)) {
        if (!memory_) std::abort();
    }
    ~Window() { std::free(memory_); }

    float* row(int y) const {
        float* aligned = reinterpret_cast<float*>((reinterpret_cast<std::size_t>(memory_) + 63) & ~std::size_t(63));
        return aligned + std::size_t((y + layer_.rows) % layer_.rows) * chunks * line;
    }

    void read(int y) const {
        const Features& input = layer_.input;
        float* to = row(y) + layer_.columns / 2 * chunk_words;
        if (y < 0 || y >= input.height) {
            std::memset(row(y), 0, std::size_t(4) * chunks * line);
            return;
        }
        for (int x = 0; x < input.width; ++x)
            for (int chunk = 0; chunk < chunks; ++chunk)
                pack_chunk(to + chunk * line + x * chunk_words, site(input, x, y) + chunk * chunk_inputs,
                           input.channels - chunk * chunk_inputs);
    }

private:
    const Convolution& layer_;
    void* memory_;
};

INLINE void finish(const Convolution& layer, Vector value, int x, int y, int channel) {
    const int count = layer.result.channels - channel;
    if (layer.rectified) value = value > 0.0f ? value : Vector{};
    if (layer.times.data) {
        const float* times = site(layer.times, x, y);
        value = layer.times.channels == 1 ? value * *times : value * load(times + channel, count);
    }
    if (layer.plus.data) value += load(site(layer.plus, x, y) + channel, count);
    store(value, site(layer.result, x, y) + channel, count);
}

template <int vectors>
void convolve_row(const Convolution& layer, const Window& window, int top, int y, int channel) {
    const int vector_size = layer.rows * layer.columns * window.words * lanes;
    for (int x = 0; x < layer.result.width; x += sites) {
        Vector sums[sites][vectors];
        UNROLL
        for (int index = 0; index < sites; ++index) {
            UNROLL
            for (int vector = 0; vector < vectors; ++vector) sums[index][vector] = load(layer.bias + channel + vector * lanes);
        }
        const float* weights = layer.weights + channel / lanes * vector_size;
        for (int row = 0; row < layer.rows; ++row) {
            const float* line = window.row(top + row);
            for (int column = 0; column < layer.columns; ++column) {
                for (int chunk = 0; chunk < window.chunks; ++chunk) {
                    const float* word = line + chunk * window.line + (x + column) * chunk_words;
                    const float* end = word + least(window.words - chunk * chunk_words, chunk_words);
                    for (; word < end; ++word, weights += lanes) {
                        UNROLL
                        for (int index = 0; index < sites; ++index) {
                            UNROLL
                            for (int vector = 0; vector < vectors; ++vector)
                                sums[index][vector] = add_products(sums[index][vector], word + index * chunk_words,
                                                                   load(weights + vector * vector_size));
                        }
                    }
                }
            }
        }
        UNROLL
        for (int index = 0; index < sites; ++index) {
            if (x + index >= layer.result.width) break;
            UNROLL
            for (int vector = 0; vector < vectors; ++vector) finish(layer, sums[index][vector], x + index, y, channel + vector * lanes);
        }
    }
}

void convolve(const Convolution& given, int first_row, int end_row) {
    const Convolution layer = given;  // a copy that no store can alias
    const Window window(layer);
    const int step = layer.rows % 2 ? 1 : layer.rows, margin = layer.rows % 2 ? layer.rows / 2 : 0;
    int unread = first_row * step - margin;
    for (int y = first_row; y < end_row; ++y) {
        const int top = y * step - margin;
        for (; unread < top + layer.rows; ++unread) window.read(unread);
        int channel = 0;
        for (; channel + lanes < layer.result.channels; channel += 2 * lanes) convolve_row<2>(layer, window, top, y, channel);
        if (channel < layer.result.channels) convolve_row<1>(layer, window, top, y, channel);
    }
}

}  // namespace

extern const Convolver CONVOLVER = {lanes, inputs_in_word, convolve};
