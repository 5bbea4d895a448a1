# One program for each file, in folders that mirror src/. Tests of the Python package and the
# command line are in python/, and run under pytest.
find_library(CMOCKA cmocka REQUIRED)
find_package(Threads REQUIRED)

add_library(tenview_test_support STATIC support.c)
target_include_directories(tenview_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tenview_test_support PUBLIC tenview::io ${CMOCKA} Threads::Threads m)

file(GLOB sources CONFIGURE_DEPENDS */test_*.c */test_*.cpp)
if(NOT TARGET tenview_cli)
  list(FILTER sources EXCLUDE REGEX "/test_faults_in_commands.c$")
endif()
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tenview_test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT TMPDIR=${CMAKE_CURRENT_BINARY_DIR})
endforeach()

# These need a device, and fail without one. They call OpenCL themselves to make its objects.
find_library(OPENCL NAMES OpenCL libOpenCL.so.1 REQUIRED)
add_library(tenview_test_rig STATIC opencl/rig.c)
target_include_directories(tenview_test_rig SYSTEM PUBLIC ${TENVIEW_OPENCL_HEADERS})
# So that scripts/device can take them to a machine without the libraries of the file formats.
target_link_options(tenview_test_rig PUBLIC LINKER:--as-needed)
target_link_libraries(tenview_test_rig PUBLIC tenview_test_support tenview::opencl ${OPENCL})
list(FILTER sources INCLUDE REGEX "/opencl/[^/]*$")
foreach(source ${sources})
  cmake_path(GET source STEM name)
  target_link_libraries(${name} PRIVATE tenview_test_rig)
  set_tests_properties(${name} PROPERTIES LABELS opencl TIMEOUT 900)
endforeach()
add_executable(misbehave opencl/misbehave.c)
target_link_libraries(misbehave PRIVATE tenview_test_rig)

# The public headers also serve programs in older dialects.
add_library(older_dialects OBJECT older_dialects.c view/test_cxx.cpp writer/test_kernel_cxx.cpp)
target_link_libraries(older_dialects PRIVATE tenview_test_support)
set_target_properties(older_dialects PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF CXX_STANDARD 17 EXPORT_COMPILE_COMMANDS OFF)

target_link_options(test_reusable_plan PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS faults/faults.c)
file(STRINGS faults/faults.c wrapped REGEX "^(ALLOCATION|FILE_CALL|WRAP)\\(")
list(TRANSFORM wrapped REPLACE "^[A-Z_]+\\(([A-Za-z0-9_]+),.*" "LINKER:--wrap=\\1")
add_library(tenview_test_faults OBJECT faults/faults.c)
target_link_libraries(tenview_test_faults PUBLIC tenview_test_support)
set_target_properties(tenview_test_faults PROPERTIES C_VISIBILITY_PRESET default)
target_link_options(tenview_test_faults PUBLIC ${wrapped})
foreach(area memory files writer devices)
  target_link_libraries(test_faults_in_${area} PRIVATE tenview_test_faults)
endforeach()
target_link_options(test_faults_in_writer PRIVATE LINKER:--wrap=tvi_keep)
target_link_libraries(test_faults_in_writer PRIVATE tenview::opencl)
# It has no label, so Oclgrind leaves it out: it runs the same few kernels thousands of times.
target_sources(test_faults_in_devices PRIVATE faults/driver.c)
target_link_libraries(test_faults_in_devices PRIVATE tenview_test_rig)
if(TARGET tenview_cli)
  target_sources(test_faults_in_commands PRIVATE $<TARGET_OBJECTS:tenview_cli>)
  target_link_options(test_faults_in_commands PRIVATE LINKER:--wrap=main)
  target_link_libraries(test_faults_in_commands PRIVATE tenview_test_faults tenview::opencl)
endif()

add_subdirectory(fuzz)
