// Hands Python buffers to the CPU kernels.
#include <pybind11/pybind11.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <string>
#include <vector>

#include "cpu/kernel_table.h"
#include "cpu/thread_pool.h"

namespace py = pybind11;

namespace {

constexpr int rows_per_band = 16;  // small enough to balance threads, large enough that locking is negligible

bool has_avx2() {
#ifdef HAS_AVX2_LAUNCHER
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

const Kernel& find_kernel(const std::string& name, [[maybe_unused]] bool baseline) {
    const Kernel* kernel = baseline_kernels();
#ifdef HAS_AVX2_LAUNCHER
    if (!baseline && has_avx2()) kernel = avx2_kernels();
#endif
    for (; kernel->name; ++kernel)
        if (name == kernel->name) return *kernel;
    throw py::value_error("no kernel is named " + name);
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

void launch(const std::string& name, bool baseline, const py::args& values) {
    const Kernel& kernel = find_kernel(name, baseline);
    if (values.size() != std::strlen(kernel.signature)) throw py::type_error(name + " takes " + kernel.signature);
    std::vector<py::buffer_info> held;
    std::vector<Argument> arguments;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const char letter = kernel.signature[index];
        if (letter == 'f' || letter == 'i') {
            arguments.push_back({nullptr, {}, 0, values[index].cast<double>()});
        } else {
            held.push_back(values[index].cast<py::buffer>().request(index == 0));
            arguments.push_back(describe(held.back(), letter));
        }
    }
    const int height = arguments[0].shape[kernel.signature[0] == 'P' ? 1 : 0];
    const int band = kernel.scatters ? (height + thread_count() - 1) / thread_count() : rows_per_band;
    py::gil_scoped_release released;
    parallel_for((height + band - 1) / band,
                 [&](int index) { kernel.run(arguments.data(), index * band, std::min((index + 1) * band, height)); });
}

}  // namespace

PYBIND11_MODULE(_kernels, module) {
    module.def("launch", &launch);
    module.def("has_avx2", &has_avx2);
    module.def("set_thread_count", &set_thread_count);
    module.def("thread_count", &thread_count);
}
