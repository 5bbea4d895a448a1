# The loops that stand for the memory limit, loaded by the Python harness.
add_library(tenview_bench_limit MODULE limit.c)
target_compile_options(tenview_bench_limit PRIVATE -march=native)
target_link_libraries(tenview_bench_limit PRIVATE tenview::tenview)

add_executable(tenview_bench_calls calls.c)
target_link_libraries(tenview_bench_calls PRIVATE tenview::tenview)

set_target_properties(tenview_bench_limit PROPERTIES PREFIX "" OUTPUT_NAME limit)
set_target_properties(tenview_bench_calls PROPERTIES OUTPUT_NAME calls)

add_executable(tenview_bench_device device.c)
target_link_libraries(tenview_bench_device PRIVATE tenview::opencl m)
set_target_properties(tenview_bench_device PROPERTIES OUTPUT_NAME device)
