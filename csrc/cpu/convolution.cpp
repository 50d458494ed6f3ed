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

INLINE char* site(const Features& image, int x, int y) { return image.data + y * image.row_stride + x * image.site_stride; }

INLINE Vector load(const float* from) {
    Vector value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

// `read` and `write` take a vector of a site's channels from `first` on, and touch nothing past the last.
#if defined(__AVX512BF16__)
INLINE unsigned first_lanes(int count) { return count >= 32 ? ~0u : count <= 0 ? 0 : (1u << count) - 1; }
INLINE Vector read(const Features& image, const char* from, int first) {
    const __mmask16 mask = __mmask16(first_lanes(image.channels - first));
    if (!image.narrow) return _mm512_maskz_loadu_ps(mask, from + 4 * first);
    return Vector(_mm512_maskz_slli_epi32(mask, _mm512_maskz_cvtepu16_epi32(mask, _mm256_maskz_loadu_epi16(mask, from + 2 * first)), 16));
}
INLINE void write(Vector value, const Features& image, char* to, int first) {
    const __mmask16 mask = __mmask16(first_lanes(image.channels - first));
    if (image.narrow) _mm256_mask_storeu_epi16(to + 2 * first, mask, __m256i(_mm512_maskz_cvtneps_pbh(mask, value)));
    else _mm512_mask_storeu_ps(to + 4 * first, mask, value);
}
INLINE void pack_chunk(float* to, const Features& image, const char* from, int first) {
    _mm512_store_si512(to, image.narrow ? _mm512_maskz_loadu_epi16(first_lanes(image.channels - first), from + 2 * first)
                                        : __m512i(_mm512_cvtne2ps_pbh(read(image, from, first + lanes), read(image, from, first))));
}
INLINE Vector add_products(Vector sum, const float* word, Vector weights) {
    return _mm512_dpbf16_ps(sum, __m512bh(_mm512_set1_ps(*word)), __m512bh(weights));
}
#else
INLINE void copy(void* to, const void* from, int count, int most) {
    if (count >= most) std::memcpy(to, from, 4 * most);
    else if (count > 0) std::memcpy(to, from, 4 * count);
}
INLINE Vector read(const Features& image, const char* from, int first) {
    Vector value = {};
    copy(&value, from + 4 * first, image.channels - first, lanes);
    return value;
}
INLINE void write(Vector value, const Features& image, char* to, int first) { copy(to + 4 * first, &value, image.channels - first, lanes); }
INLINE void pack_chunk(float* to, const Features& image, const char* from, int first) {
    copy(to, from + 4 * first, image.channels - first, chunk_words);
}
INLINE Vector add_products(Vector sum, const float* word, Vector weights) {
#ifdef __AVX2__
    return _mm256_fmadd_ps(_mm256_set1_ps(*word), weights, sum);
#else
    return sum + *word * weights;
#endif
}
#endif

// Asks for some sites of a later row, so that memory works while the sums are made.
INLINE void prefetch(const Features& image, int x, int y) {
    if (!image.data || y >= image.height) return;
    const long long step = image.channels == 1 ? image.site_stride : 64;
    for (const char *at = site(image, x, y), *end = site(image, x + sites, y); at < end; at += step) __builtin_prefetch(at, 0, 2);
}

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

    void fill(int y) const {
        const Features input = layer_.input;
        float* to = row(y) + layer_.columns / 2 * chunk_words;
        if (y < 0 || y >= input.height) {
            std::memset(row(y), 0, std::size_t(4) * chunks * line);
            return;
        }
        for (int chunk = 0, count = chunks, length = line; chunk < count; ++chunk)
            for (int x = 0; x < input.width; ++x)
                pack_chunk(to + chunk * length + x * chunk_words, input, site(input, x, y), chunk * chunk_inputs);
    }

private:
    const Convolution& layer_;
    void* memory_;
};

// Calls `step` with each sum of the `count` sites from x on, that site's channels in an image, and its first channel.
template <int vectors, class Step>
INLINE void for_sums(Vector (&sums)[sites][vectors], const Features& given, int x, int y, int channel, int count, Step step) {
    const auto run = [&](const Features image) __attribute__((always_inline)) {
        char* at = site(image, x, y);
        UNROLL
        for (int index = 0; index < sites; ++index, at += image.site_stride) {
            if (index >= count) break;
            UNROLL
            for (int vector = 0; vector < vectors; ++vector) step(sums[index][vector], image, at, channel + vector * lanes);
        }
    };
    // Once for each type, so that no sum tests it.
    Features image = given;
    if (inputs_in_word == 2 && given.narrow) image.narrow = true, run(image);
    else image.narrow = false, run(image);
}

template <int vectors>
INLINE void finish(const Convolution& layer, Vector (&sums)[sites][vectors], int x, int y, int channel) {
#define FOR_SUMS(operand, statement)                                                             \
    for_sums(sums, operand, x, y, channel, least(layer.result.width - x, sites),                 \
             []([[maybe_unused]] Vector& sum, [[maybe_unused]] const Features& image, [[maybe_unused]] char* at, \
                [[maybe_unused]] int first) __attribute__((always_inline)) { statement; })
    if (layer.rectified) FOR_SUMS(layer.result, sum = sum > 0.0f ? sum : Vector{});
    if (layer.times.channels == 1) FOR_SUMS(layer.times, sum *= *reinterpret_cast<float*>(at));
    else if (layer.times.data) FOR_SUMS(layer.times, sum *= read(image, at, first));
    if (layer.plus.data) FOR_SUMS(layer.plus, sum += read(image, at, first));
    FOR_SUMS(layer.result, write(sum, image, at, first));
#undef FOR_SUMS
}

template <int vectors>
void convolve_row(const Convolution& layer, const Window& window, int top, int y, int channel) {
    const int vector_size = layer.rows * layer.columns * window.words * lanes;
    for (int x = 0; x < layer.result.width; x += sites) {
        if (!channel) {
            for (int row = 0; row <= 1 - layer.rows % 2; ++row) prefetch(layer.input, x, top + layer.rows + row);
            prefetch(layer.times, x, y + 1), prefetch(layer.plus, x, y + 1), prefetch(layer.result, x, y + 1);
        }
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
        finish(layer, sums, x, y, channel);
    }
}

void convolve(const Convolution& given, int first_row, int end_row) {
    const Convolution layer = given;  // a copy that no store can alias
    const Window window(layer);
    const int step = layer.rows % 2 ? 1 : layer.rows, margin = layer.rows % 2 ? layer.rows / 2 : 0;
    int unread = first_row * step - margin;
    for (int y = first_row; y < end_row; ++y) {
        const int top = y * step - margin;
        for (; unread < top + layer.rows; ++unread) window.fill(unread);
        int channel = 0;
        for (; channel + lanes < layer.result.channels; channel += 2 * lanes) convolve_row<2>(layer, window, top, y, channel);
        if (channel < layer.result.channels) convolve_row<1>(layer, window, top, y, channel);
    }
}

}  // namespace

extern const Convolver CONVOLVER = {lanes, inputs_in_word, convolve};
