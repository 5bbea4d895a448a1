cmake_minimum_required(VERSION 3.21)

file(STRINGS include/tenview/base.h version_line REGEX "define TV_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(tenview VERSION ${version} LANGUAGES C)

option(BUILD_SHARED_LIBS "Build shared libraries rather than static ones" OFF)
option(TENVIEW_CLI "Build the tenview program (needs json-c)" ${PROJECT_IS_TOP_LEVEL})
option(TENVIEW_EXAMPLES "Build the examples" OFF)
option(TENVIEW_PYTHON "Build the Python package into <build>/python" OFF)
option(TENVIEW_TESTS "Build the C tests (needs cmocka)" OFF)
option(TENVIEW_BENCH "Build the C parts of the benchmarks" OFF)
option(TENVIEW_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla
  $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes> $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
  $<$<BOOL:${TENVIEW_WERROR}>:-Werror>
  # Results must not depend on the compiler's mood, nor on a parent project's flags.
  -fno-fast-math -ffp-contract=off -fno-math-errno)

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
