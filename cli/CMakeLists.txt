find_library(JSON_C json-c REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tenview_cli ${sources})
target_link_libraries(tenview_cli PRIVATE tenview::io tenview::opencl ${JSON_C} m)
set_target_properties(tenview_cli PROPERTIES
  OUTPUT_NAME tenview
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
