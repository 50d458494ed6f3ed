// Hands Python buffers to the CPU kernels.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "cpu/convolution.h"
#include "cpu/kernel_table.h"
#include "cpu/thread_pool.h"

namespace py = pybind11;

namespace {

constexpr int rows_per_band = 16;  // small enough to balance threads, large enough that locking is negligible

struct InstructionSet {
    const Kernel* kernels;
    const Convolver& convolver;
};

// From the baseline up to the best that this processor has.
const std::vector<InstructionSet> instruction_sets = [] {
    std::vector<InstructionSet> sets = {{baseline_kernels(), baseline_convolver}};
#ifdef HAS_avx2
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
    sets.push_back({avx2_kernels(), avx2_convolver});
#endif
#ifdef HAS_avx512
    if (__builtin_cpu_supports("avx512bf16")) sets.push_back({avx512_kernels(), avx512_convolver});
#endif
    return sets;
}();

const Kernel& find_kernel(const std::string& name, int level) {
    for (const Kernel* kernel = instruction_sets.at(level).kernels; kernel->name; ++kernel)
        if (name == kernel->name) return *kernel;
    throw py::value_error("no kernel is named " + name);
}

void in_bands(int height, int band, const std::function<void(int, int)>& run) {
    py::gil_scoped_release released;
    parallel_for((height + band - 1) / band, [&](int index) { run(index * band, std::min((index + 1) * band, height)); });
}

// Takes two axes as one plane. Only the first of three axes may have gaps, as in a crop of padded pixels.
Argument describe(const py::buffer_info& buffer, char letter) {
    const bool right_type = letter == 'O'   ? buffer.item_type_is_equivalent_to<int>()
                            : letter == 'S' ? buffer.item_type_is_equivalent_to<long long>()
                                            : buffer.item_type_is_equivalent_to<float>();
    if (!right_type) throw py::type_error("a kernel got an array of the wrong type");
    auto shape = buffer.shape, strides = buffer.strides;
    if (buffer.ndim == 2 && letter == 'P') {
        shape.insert(shape.begin(), 1);
        strides.insert(strides.begin(), 0);
    }
    const auto item = buffer.itemsize;
    if (shape.size() != 3 || buffer.size == 0 || strides[0] < 0 || strides[0] / item > INT_MAX ||
        (shape[2] > 1 && strides[2] != item) || (shape[1] > 1 && strides[1] != item * shape[2]))
        throw py::value_error("a kernel got an array that is empty, strided or of the wrong rank");
    return {buffer.ptr, {int(shape[0]), int(shape[1]), int(shape[2])}, int(strides[0] / item), 0};
}

// They point into `values`, which must outlive them.
std::vector<Argument> checked_arguments(const Kernel& kernel, const py::args& values) {
    if (values.size() != std::strlen(kernel.signature)) throw py::type_error(std::string(kernel.name) + " takes " + kernel.signature);
    std::vector<Argument> arguments;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const char letter = kernel.signature[index];
        if (letter == 'f' || letter == 'i') {
            arguments.push_back({nullptr, {}, 0, values[index].cast<double>()});
        } else {
            arguments.push_back(describe(values[index].cast<py::buffer>().request(index == 0), letter));
        }
    }
    return arguments;
}

void launch(const std::string& name, int level, const py::args& values) {
    const Kernel& kernel = find_kernel(name, level);
    const std::vector<Argument> arguments = checked_arguments(kernel, values);
    const int height = arguments[0].shape[kernel.signature[0] == 'P' ? 1 : 0];
    const int band = kernel.scatters ? (height + thread_count() - 1) / thread_count() : rows_per_band;
    in_bands(height, band, [&](int first_row, int end_row) { kernel.run(arguments.data(), first_row, end_row); });
}

Features features_of(const std::optional<py::buffer>& array) {
    if (!array) return {};
    const py::buffer_info buffer = array->request();
    const bool narrow = buffer.item_type_is_equivalent_to<unsigned short>();
    if (!(narrow || buffer.item_type_is_equivalent_to<float>()) || buffer.ndim != 3 || (buffer.shape[2] > 1 && buffer.strides[2] != buffer.itemsize))
        throw py::value_error("a convolution takes floats or their upper halves, with the channels last");
    return {static_cast<char*>(buffer.ptr), narrow, int(buffer.shape[0]), int(buffer.shape[1]), int(buffer.shape[2]),
            buffer.strides[0], buffer.strides[1]};
}

// The caller answers for the arrays' sizes agreeing.
void convolve(int level, py::buffer result, py::buffer input, py::buffer weights, py::buffer bias, bool rectified,
              std::optional<py::buffer> times, std::optional<py::buffer> plus) {
    const py::buffer_info packed = weights.request();
    const Convolution layer = {features_of(result), features_of(input), features_of(times), features_of(plus),
                               static_cast<float*>(packed.ptr), static_cast<float*>(bias.request().ptr),
                               int(packed.shape.at(1)), int(packed.shape.at(2)), rectified};
    const auto run = instruction_sets.at(level).convolver.run;
    in_bands(layer.result.height, rows_per_band, [&](int first_row, int end_row) { run(layer, first_row, end_row); });
}

}  // namespace

PYBIND11_MODULE(_kernels, module) {
    module.attr("BEST_LEVEL") = instruction_sets.size() - 1;
    module.def("launch", &launch);
    module.def("check", [](const std::string& name, const py::args& values) { checked_arguments(find_kernel(name, 0), values); });
    module.def("convolve", &convolve);
    module.def("weight_packing", [](int level) {
        const Convolver& convolver = instruction_sets.at(level).convolver;
        return std::pair(convolver.lanes, convolver.inputs_in_word);
    });
    module.def("set_thread_count", &set_thread_count);
    module.def("thread_count", &thread_count);
}
