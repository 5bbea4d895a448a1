find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(tenview_python MODULE ${sources})
target_include_directories(tenview_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(tenview_python PRIVATE tenview::io tenview::opencl)
# The module has its own copy of the library, which stays apart from any other in the process.
target_link_options(tenview_python PRIVATE -Wl,--exclude-libs,ALL -Wl,-z,nodelete)
set(package ${PROJECT_BINARY_DIR}/python/tenview)
set_target_properties(tenview_python PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS tenview_python DESTINATION tenview)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS tenview/*.py)
  foreach(module ${modules})
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
