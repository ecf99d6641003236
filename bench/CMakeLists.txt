# bench/run builds these. With the tests they are built too, so that they do not rot.
add_executable(bench_endless_web endless_web.c)
target_link_libraries(bench_endless_web PRIVATE m)
set_property(TARGET bench_endless_web PROPERTY EXCLUDE_FROM_ALL $<NOT:$<BOOL:${TIPTOE_TESTS}>>)
