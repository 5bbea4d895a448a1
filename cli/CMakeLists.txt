find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(TENVIEW_JSON QUIET IMPORTED_TARGET json-c)
endif()
if(NOT TENVIEW_JSON_FOUND)
  message(STATUS "tenview: leaving out the program, which needs pkg-config and json-c")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tenview_cli ${sources})
target_link_libraries(tenview_cli PRIVATE tenview::io tenview::opencl PkgConfig::TENVIEW_JSON m)
set_target_properties(tenview_cli PROPERTIES
  OUTPUT_NAME tenview
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
