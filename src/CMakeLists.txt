find_package(Threads REQUIRED)
include_directories(${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
add_compile_options(-fno-semantic-interposition)

# The kernels are compiled once for each tier.
file(GLOB kernel_sources CONFIGURE_DEPENDS cpu/kernels/*.c)
function(add_tier name)
  string(TOUPPER ${name} upper)
  add_library(tenview_${name} OBJECT ${kernel_sources})
  target_compile_definitions(tenview_${name} PRIVATE TVI_TIER=${name} TVI_TIER_${upper})
  target_compile_options(tenview_${name} PRIVATE ${ARGN})
  set(objects ${objects} $<TARGET_OBJECTS:tenview_${name}> PARENT_SCOPE)
endfunction()
add_tier(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_tier(avx2 -mavx2 -mf16c)
  add_tier(avx512 -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mprefer-vector-width=512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_tier(neon)
endif()

file(GLOB core_sources CONFIGURE_DEPENDS base/*.c layout/*.c plan/*.c cpu/*.c view/*.c
  writer/*.c writer/opencl_c/*.c)
# Outside cpu/, loops run over a few axes, and setting up vectors for them only costs time.
set(scalar_sources ${core_sources})
list(FILTER scalar_sources EXCLUDE REGEX "/cpu/[^/]*$")
set_source_files_properties(${scalar_sources} PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
add_library(tenview_core ${core_sources} ${objects})
# Loading two fields as one vector stalls until the stores to them, and all before, have drained.
target_compile_options(tenview_core PRIVATE -fno-tree-slp-vectorize)
target_link_libraries(tenview_core PRIVATE Threads::Threads)
# Idle workers run this library's code, so it must stay loaded.
target_link_options(tenview_core PRIVATE -Wl,-z,nodelete)
set_target_properties(tenview_core PROPERTIES OUTPUT_NAME tenview EXPORT_NAME tenview)
add_library(tenview::tenview ALIAS tenview_core)

add_subdirectory(io)

find_path(TENVIEW_OPENCL_HEADERS CL/cl.h)
file(GLOB generator_sources CONFIGURE_DEPENDS opencl/copy/*.c)
if(TENVIEW_OPENCL_HEADERS)
  file(GLOB opencl_sources CONFIGURE_DEPENDS opencl/*.c)
  add_library(tenview_opencl ${opencl_sources} ${generator_sources})
  target_include_directories(tenview_opencl SYSTEM PRIVATE ${TENVIEW_OPENCL_HEADERS})
else()
  message(STATUS "No CL/cl.h (Debian: opencl-c-headers), so tenview::opencl will have no devices")
  add_library(tenview_opencl opencl/absent/absent.c ${generator_sources})
endif()
target_link_libraries(tenview_opencl PUBLIC tenview_core PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Drivers call back into this library when they free a buffer.
target_link_options(tenview_opencl PRIVATE -Wl,-z,nodelete)
set_target_properties(tenview_opencl PROPERTIES OUTPUT_NAME tenview-opencl EXPORT_NAME opencl)
add_library(tenview::opencl ALIAS tenview_opencl)

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/tenview/*.h)
target_sources(tenview_core PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include FILES ${headers})
set_target_properties(tenview_core tenview_io tenview_opencl PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} # before 1.0, a minor version may change the ABI
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
