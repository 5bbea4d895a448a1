# What `cmake --install` does. Nothing in the prefix names the prefix, so it can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(staging ${PROJECT_BINARY_DIR}/to-install)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenview)

install(TARGETS tenview_core tenview_io tenview_opencl EXPORT tenview-targets FILE_SET HEADERS)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
if(TARGET tenview_cli)
  install(TARGETS tenview_cli)
  install(FILES cli/tenview.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(BUILD_SHARED_LIBS AND NOT DEFINED CMAKE_INSTALL_RPATH)
  set_target_properties(tenview_io tenview_opencl PROPERTIES INSTALL_RPATH $ORIGIN)
  if(TARGET tenview_cli)
    file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(tenview_cli PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
  endif()
endif()

# For find_package(tenview).
set(static_modules "")
if(NOT BUILD_SHARED_LIBS)
  get_target_property(static_modules tenview_io TENVIEW_MODULES)
endif()
configure_file(cmake/tenview-config.cmake.in ${staging}/tenview-config.cmake @ONLY)
write_basic_package_version_file(${staging}/tenview-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT tenview-targets NAMESPACE tenview:: DESTINATION ${package_folder})
install(FILES ${staging}/tenview-config.cmake ${staging}/tenview-config-version.cmake
  DESTINATION ${package_folder})

# For pkg-config.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
tenview_write_pc_files(${staging}/pkgconfig "\${libdir}/${headers}")
install(DIRECTORY ${staging}/pkgconfig TYPE LIB)
