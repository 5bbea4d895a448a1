# Given as CMAKE_PROJECT_INCLUDE, this builds the AVX-512 tier for any processor that has AVX2.
function(emulate_avx512)
  target_compile_options(tenview_avx512 PRIVATE -mno-avx512f -mavx2 -mf16c -Wno-psabi -O1
                         -iquote${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set_property(SOURCE src/cpu/tiers.c DIRECTORY src PROPERTY COMPILE_OPTIONS "-D__builtin_cpu_supports(feature)=1")
endfunction()
cmake_language(DEFER CALL emulate_avx512)
