# The OpenFX plug-in. This folder also builds alone, for another system or with a sanitizer.
cmake_minimum_required(VERSION 3.18)
project(twinshutter_ofx LANGUAGES CXX)
include(../cmake/options.cmake)

find_package(Threads REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)

set(engine ${CMAKE_CURRENT_SOURCE_DIR}/../engine)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated.h ${CMAKE_CURRENT_BINARY_DIR}/parameters.json)
file(GLOB tables ${engine}/twinshutter/hosts/*.py ${engine}/twinshutter/render/setting*.py)
add_custom_command(
  OUTPUT ${generated}
  COMMAND Python::Interpreter -B -S -m twinshutter.hosts.generate ${generated}
  WORKING_DIRECTORY ${engine}
  DEPENDS ${tables}
  VERBATIM)

add_library(plugin MODULE describe.cpp engine.cpp image.cpp instance.cpp plugin.cpp request.cpp ${generated})
target_include_directories(plugin PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(plugin PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(plugin PROPERTIES PREFIX "" OUTPUT_NAME Twinshutter SUFFIX .ofx)

if(WIN32)
  set(system Win64)
  target_sources(plugin PRIVATE system_windows.cpp)
  target_link_options(plugin PRIVATE $<$<BOOL:${MINGW}>:-static>)
elseif(APPLE)
  set(system MacOS)
  target_sources(plugin PRIVATE system_posix.cpp)
  target_link_options(plugin PRIVATE LINKER:-exported_symbol,_OfxGet*)
else()
  string(REPLACE x86_64 x86-64 system Linux-${CMAKE_SYSTEM_PROCESSOR})
  target_sources(plugin PRIVATE system_posix.cpp)
  # A thread of ours may still run when a host closes the library without unloading the plug-in.
  target_link_options(plugin PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
  # Hosts bring a C++ library of their own, which may be older than ours. Sanitizers need the shared one.
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static-libstdc++ HAS_STATIC_LIBRARY)
  if(HAS_STATIC_LIBRARY AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
    target_link_options(plugin PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endif()

set(contents twinshutter/ofx_bridge/Twinshutter.ofx.bundle/Contents)
install(TARGETS plugin DESTINATION ${contents}/${system})
install(FILES Info.plist DESTINATION ${contents})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/parameters.json DESTINATION twinshutter/plugin_nuke/twinshutter_nuke)
