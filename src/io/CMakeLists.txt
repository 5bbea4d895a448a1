# tenview::io. A format whose libraries are missing is left out, and says so when it is used.
add_library(tenview_io
  companions.c directory_store.c entries.c file.c folder.c formats.c npy.c open.c raw.c
  raw_format.c rewrite.c save.c support.c tensor.c)
target_link_libraries(tenview_io PUBLIC tenview_core PRIVATE Threads::Threads)
set_target_properties(tenview_io PROPERTIES OUTPUT_NAME tenview-io EXPORT_NAME io)
add_library(tenview::io ALIAS tenview_io)

set(TENVIEW_WITHOUT "" CACHE STRING "Formats to leave out: SAFETENSORS, ZIP, ZARR, TIFF, PNG, JPEG")
find_package(PkgConfig QUIET)

function(add_format name)
  cmake_parse_arguments(PARSE_ARGV 1 format "" "" "NEEDS;SOURCES")
  unset(TENVIEW_${name}_FOUND CACHE)
  if(PKG_CONFIG_FOUND AND NOT name IN_LIST TENVIEW_WITHOUT)
    pkg_check_modules(TENVIEW_${name} QUIET ${format_NEEDS})
  endif()
  if(NOT TENVIEW_${name}_FOUND)
    list(JOIN format_NEEDS ", " needs)
    message(STATUS "tenview: leaving out ${name}, which needs pkg-config and ${needs}")
    return()
  endif()
  target_sources(tenview_io PRIVATE ${format_SOURCES})
  target_compile_definitions(tenview_io PRIVATE TVI_HAVE_${name})
  set(modules ${modules} ${format_NEEDS} PARENT_SCOPE)
endfunction()

set(modules "")
set(json json.c json_escapes.c)
file(GLOB zarr_sources CONFIGURE_DEPENDS zarr/*.c)
add_format(SAFETENSORS NEEDS json-c SOURCES ${json} safetensors.c checkpoint.c checkpoint_save.c)
add_format(ZIP NEEDS libzip libisal SOURCES archive.c npz.c npz_write.c zip_store.c)
add_format(ZARR NEEDS json-c libzstd libdeflate blosc liblz4 libisal SOURCES ${json} ${zarr_sources})
add_format(TIFF NEEDS json-c libtiff-4>=4.5
  SOURCES ${json} tiff/handle.c tiff/pages.c tiff/read.c tiff/write.c)
add_format(PNG NEEDS libpng SOURCES picture.c png.c)
add_format(JPEG NEEDS libjpeg SOURCES picture.c jpeg.c)

# The installed package and the pkg-config files ask for the same modules.
list(REMOVE_DUPLICATES modules)
set_target_properties(tenview_io PROPERTIES TENVIEW_MODULES "${modules}")
if(modules)
  pkg_check_modules(TENVIEW_FORMATS QUIET REQUIRED IMPORTED_TARGET GLOBAL ${modules})
  target_link_libraries(tenview_io PRIVATE PkgConfig::TENVIEW_FORMATS)
endif()
