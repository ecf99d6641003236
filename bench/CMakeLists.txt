# bench/run builds this. With the tests it is built too, so that it does not rot.
add_executable(bench_gumbo gumbo.c)
target_link_libraries(bench_gumbo PRIVATE tt_extract)
set_property(TARGET bench_gumbo PROPERTY EXCLUDE_FROM_ALL $<NOT:$<BOOL:${TIPTOE_TESTS}>>)
