cmake_minimum_required(VERSION 3.18)
project(twinshutter LANGUAGES CXX)
include(cmake/options.cmake)

set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

pybind11_add_module(_kernels NO_EXTRAS csrc/bindings/module.cpp csrc/cpu/thread_pool.cpp)
target_include_directories(_kernels PRIVATE csrc)
target_link_libraries(_kernels PRIVATE Threads::Threads)
install(TARGETS _kernels DESTINATION twinshutter/backends)

# Compiles every kernel for one instruction set; further arguments are compiler flags.
function(add_launcher name)
  add_library(${name} OBJECT csrc/cpu/launcher.cpp csrc/cpu/convolution.cpp)
  target_include_directories(${name} PRIVATE csrc)
  target_compile_definitions(${name} PRIVATE KERNEL_TABLE=${name}_kernels CONVOLVER=${name}_convolver)
  target_compile_definitions(_kernels PRIVATE HAS_${name})
  # Without contraction, every instruction set gives the same bits. The two math flags let branches and square roots
  # vectorise, and change no value. Wide vectors never cross a call, so their ABI does not matter.
  target_compile_options(${name} PRIVATE -O3 -ffp-contract=off -fno-math-errno -fno-trapping-math -Wno-psabi ${ARGN})
  target_link_libraries(_kernels PRIVATE ${name})
endfunction()

add_launcher(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_launcher(avx2 -mavx2 -mfma -mtune=skylake) # generic tuning avoids gather instructions
  include(CheckCXXSourceCompiles)
  check_cxx_source_compiles("int main() { return __builtin_cpu_supports(\"avx512bf16\"); }" KNOWS_BFLOAT16)
  if(KNOWS_BFLOAT16)
    add_launcher(avx512 -mavx512f -mavx512vl -mavx512dq -mavx512bw -mavx512bf16 -mfma -mtune=skylake-avx512 -mprefer-vector-width=512)
  endif()
endif()

add_subdirectory(ofx_bridge)
install(DIRECTORY plugin_nuke DESTINATION twinshutter PATTERN __pycache__ EXCLUDE PATTERN ruff.toml EXCLUDE)
install(DIRECTORY csrc/kernels csrc/opencl DESTINATION twinshutter/backends/csrc) # compiled on the device, when needed
