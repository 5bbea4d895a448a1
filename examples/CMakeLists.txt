file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tenview::io)
endforeach()

# These check their own results. The others need files: see scripts/demo and tests/python.
add_test(NAME example_camera_to_model COMMAND camera_to_model)
add_test(NAME example_channel_concat COMMAND channel_concat)
add_test(NAME example_procedural_volume COMMAND procedural_volume)

if(CMAKE_CXX_COMPILER_LOADED)
  add_executable(video_frames video_frames.cpp)
  target_link_libraries(video_frames PRIVATE tenview::tenview)
  add_test(NAME example_video_frames COMMAND video_frames)
endif()

# Kernels that check their own results. They run as tests where there must be a device.
foreach(name add_exp concat_halves convolution matrix_product)
  add_executable(${name} kernels/${name}.c kernels/harness.c)
  target_link_libraries(${name} PRIVATE tenview::opencl m)
  if(TENVIEW_TESTS)
    add_test(NAME example_${name} COMMAND ${name})
    set_tests_properties(example_${name} PROPERTIES LABELS opencl ENVIRONMENT TENVIEW_CACHE_DIR=)
  endif()
endforeach()

# This one links OpenCL itself, which only the tests require.
if(TENVIEW_TESTS)
  find_library(OPENCL NAMES OpenCL libOpenCL.so.1 REQUIRED)
  add_executable(own_runtime kernels/own_runtime.c)
  target_include_directories(own_runtime SYSTEM PRIVATE ${TENVIEW_OPENCL_HEADERS})
  target_link_libraries(own_runtime PRIVATE tenview::tenview ${OPENCL})
  add_test(NAME example_own_runtime COMMAND own_runtime)
  set_tests_properties(example_own_runtime PROPERTIES LABELS opencl)
endif()
