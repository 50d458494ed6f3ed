cmake_minimum_required(VERSION 3.18)
project(twinshutter LANGUAGES CXX)

option(TWINSHUTTER_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "The kernels use vector extensions: build them with GCC or Clang.")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${TWINSHUTTER_WERROR}>:-Werror>)

set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

pybind11_add_module(_kernels NO_EXTRAS csrc/bindings/module.cpp csrc/cpu/thread_pool.cpp)
target_include_directories(_kernels PRIVATE csrc)
target_link_libraries(_kernels PRIVATE Threads::Threads)
install(TARGETS _kernels DESTINATION twinshutter/backends)

# Compiles every kernel for one instruction set; further arguments are compiler flags.
function(add_launcher name)
  add_library(${name} OBJECT csrc/cpu/launcher.cpp)
  target_include_directories(${name} PRIVATE csrc)
  target_compile_definitions(${name} PRIVATE KERNEL_TABLE=${name}_kernels)
  # Without contraction, every instruction set gives the same bits. The two math flags let branches and square roots
  # vectorise, and change no value. Wide vectors never cross a call, so their ABI does not matter.
  target_compile_options(${name} PRIVATE -O3 -ffp-contract=off -fno-math-errno -fno-trapping-math -Wno-psabi ${ARGN})
  target_link_libraries(_kernels PRIVATE ${name})
endfunction()

add_launcher(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_launcher(avx2 -mavx2 -mtune=skylake) # generic tuning avoids gather instructions
  target_compile_definitions(_kernels PRIVATE HAS_AVX2_LAUNCHER)
endif()
