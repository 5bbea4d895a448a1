# The files for pkg-config. Those in <build>/lib/pkgconfig are for using the build where it lies.

# Writes them to `folder`. They find the libraries in the folder above their own.
function(tenview_write_pc_files folder includedir)
  set(core "tenview = ${PROJECT_VERSION}")
  set(tenview_libs -pthread)
  set(tenview-opencl_requires ${core})
  set(tenview-opencl_libs -l${CMAKE_DL_LIBS})
  set(tenview-io_requires ${core})
  # A static library is the only kind in its prefix, so what it needs cannot wait for --static.
  if(NOT BUILD_SHARED_LIBS)
    get_target_property(modules tenview_io TENVIEW_MODULES)
    list(TRANSFORM modules REPLACE ">=" " >= ")
    list(APPEND tenview-io_requires ${modules})
  endif()

  foreach(name tenview tenview-io tenview-opencl)
    list(JOIN ${name}_requires ", " requires)
    set(libs ${${name}_libs})
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tenview.pc.in ${folder}/${name}.pc @ONLY)
  endforeach()
endfunction()

tenview_write_pc_files(${PROJECT_BINARY_DIR}/lib/pkgconfig ${PROJECT_SOURCE_DIR}/include)
