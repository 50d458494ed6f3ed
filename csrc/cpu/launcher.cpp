// Runs each kernel over rows of its output. Compiled once for each instruction set.
#include <cstddef>
#include <utility>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "cpu/kernel_table.h"

// Nothing here has linkage, so code for one instruction set can never stand in for another's.
namespace {
namespace kernels {
#include "cpu/language.h"
#include "kernels/all.h"
}  // namespace kernels

using kernels::Site;

template <class T>
struct Parameter;
template <>
struct Parameter<float> {
    static constexpr char letter = 'f';
    static float from(const Argument& a) { return static_cast<float>(a.number); }
};
template <>
struct Parameter<int> {
    static constexpr char letter = 'i';
    static int from(const Argument& a) { return static_cast<int>(a.number); }
};
template <>
struct Parameter<kernels::Planes> {
    static constexpr char letter = 'P';
    static kernels::Planes from(const Argument& a) {
        return {static_cast<float*>(a.data), a.shape[2], a.shape[1], a.shape[0], a.stride};
    }
};
template <>
struct Parameter<kernels::Pixels> {
    static constexpr char letter = 'X';
    static kernels::Pixels from(const Argument& a) {
        return {static_cast<float*>(a.data), a.shape[1], a.shape[0], a.shape[2], a.stride};
    }
};
template <>
struct Parameter<kernels::Sums> {
    static constexpr char letter = 'S';
    static kernels::Sums from(const Argument& a) { return {static_cast<kernels::wide*>(a.data), a.shape[1], a.shape[0]}; }
};
template <>
struct Parameter<kernels::Offsets> {
    static constexpr char letter = 'O';
    static kernels::Offsets from(const Argument& a) { return {static_cast<int*>(a.data), a.shape[2]}; }
};

// Visits every pixel of the output's band, and tells the kernel which lie `border` or more pixels inside it.
template <int border>
struct Visit {
    static constexpr bool scatters = false;
    template <auto body, class Output, class... Rest>
    static void rows(int first_row, int end_row, Output output, Rest... rest) {
        for (int y = first_row; y < end_row; ++y) {
            if (border) body(Site{0, y, false, first_row, end_row}, output, rest...);
            // A kernel never reads what it writes at another site, which lets the compiler vectorise across x.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
            for (int x = border; x < output.width - border; ++x)
                body(Site{x, y, border > 0, first_row, end_row}, output, rest...);
            if (border && output.width > 1) body(Site{output.width - 1, y, false, first_row, end_row}, output, rest...);
        }
    }
};
using Gather = Visit<0>;
using Stencil = Visit<1>;

struct Runs {
    static constexpr bool scatters = false;
    template <auto body, class Output, class... Rest>
    static void rows(int first_row, int end_row, Output output, Rest... rest) {
        for (int y = first_row; y < end_row; ++y)
            for (int x = 0; x < output.width; x += RUN) body(Site{x, y, false, first_row, end_row}, output, rest...);
    }
};

// Visits every pixel that can land in the output's band: those within `reach` rows of it.
struct Scatter {
    static constexpr bool scatters = true;
    template <auto body, class Output, class... Rest>
    static void rows(int first_row, int end_row, Output output, int reach, Rest... rest) {
        for (int y = kernels::max(first_row - reach, 0); y < kernels::min(end_row + reach, output.height); ++y)
            for (int x = 0; x < output.width; ++x) body(Site{x, y, false, first_row, end_row}, output, reach, rest...);
    }
};

template <class Order, auto body>
struct Launcher;
template <class Order, class... Types, void (*body)(Site, Types...)>
struct Launcher<Order, body> {
    static constexpr char signature[] = {Parameter<Types>::letter..., '\0'};

    template <std::size_t... index>
    static void unpack(const Argument* arguments, int first_row, int end_row, std::index_sequence<index...>) {
        Order::template rows<body>(first_row, end_row, Parameter<Types>::from(arguments[index])...);
    }
    static void run(const Argument* arguments, int first_row, int end_row) {
        unpack(arguments, first_row, end_row, std::index_sequence_for<Types...>{});
    }
    static constexpr Kernel entry(const char* name) { return {name, signature, Order::scatters, run}; }
};

}  // namespace

const Kernel* KERNEL_TABLE() {
#define ENTRY(Order, name) Launcher<Order, kernels::name>::entry(#name),
    static constexpr Kernel table[] = {ALL_KERNELS(ENTRY) Kernel{}};
    return table;
}
