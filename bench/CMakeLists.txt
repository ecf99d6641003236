# bench/run builds these. With the tests they are built too, so that they do not rot.
foreach(name gumbo seen)
    add_executable(bench_${name} ${name}.c)
    target_link_libraries(bench_${name} PRIVATE tt_frontier tt_extract)
    set_property(TARGET bench_${name} PROPERTY EXCLUDE_FROM_ALL $<NOT:$<BOOL:${TIPTOE_TESTS}>>)
endforeach()
