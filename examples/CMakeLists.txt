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
