# training/run builds this. With the tests it is built too, so that it does not rot.
add_executable(training_blocks blocks.c)
target_link_libraries(training_blocks PRIVATE tt_extract)
set_property(TARGET training_blocks PROPERTY EXCLUDE_FROM_ALL $<NOT:$<BOOL:${TIPTOE_TESTS}>>)
