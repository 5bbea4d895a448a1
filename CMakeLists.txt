cmake_minimum_required(VERSION 4.4)

file(STRINGS include/tenview/base.h version_line REGEX "define TV_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(tenview VERSION ${version} LANGUAGES C
  DESCRIPTION "N-dimensional views and one-pass copies")

if(NOT (CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16) AND
   NOT (CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "tenview needs GCC 16 or Clang 22, or later; ${CMAKE_C_COMPILER} is "
    "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. Set CC to choose another.")
endif()

option(BUILD_SHARED_LIBS "Build shared libraries rather than static ones" OFF)
option(TENVIEW_CLI "Build the tenview program (needs json-c)" ${PROJECT_IS_TOP_LEVEL})
option(TENVIEW_INSTALL "Install the libraries, their headers and the program" ${PROJECT_IS_TOP_LEVEL})
option(TENVIEW_EXAMPLES "Build the examples" OFF)
option(TENVIEW_PYTHON "Build the Python package into <build>/python" OFF)
option(TENVIEW_TESTS "Build the C tests (needs cmocka)" OFF)
option(TENVIEW_BENCH "Build the C parts of the benchmarks" OFF)
option(TENVIEW_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${TENVIEW_WERROR})
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla
  $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes> $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
  # Results must not depend on the compiler's mood, nor on a parent project's flags.
  -fno-fast-math -ffp-contract=off -fno-math-errno
  # A parent project that names no build type would otherwise get unoptimised kernels.
  $<$<CONFIG:>:-O3>)

if(TENVIEW_TESTS)
  enable_language(CXX)
endif()
enable_testing()
add_subdirectory(src)
if(TENVIEW_CLI)
  add_subdirectory(cli)
endif()
if(TENVIEW_PYTHON)
  add_subdirectory(python)
endif()
if(TENVIEW_EXAMPLES)
  add_subdirectory(examples)
endif()
if(TENVIEW_TESTS)
  add_subdirectory(tests)
endif()
if(TENVIEW_BENCH)
  add_subdirectory(bench)
endif()

include(cmake/pkg-config.cmake)
if(TENVIEW_INSTALL)
  include(cmake/install.cmake)
endif()
