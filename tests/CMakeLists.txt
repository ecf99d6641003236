pkg_check_modules(check REQUIRED IMPORTED_TARGET QUIET check)
add_library(test_support STATIC support/support.c)
target_link_libraries(test_support PUBLIC PkgConfig::check tt_base)

# Each folder is linked alone and whole, so a call upward or sideways is a link error.
foreach(name base url settings robots dedup parser extract storage fetch schedule frontier render export cluster replication maintenance monitor control notify crawler dashboard)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    add_executable(${name}_test support/main.c ${sources})
    target_link_libraries(${name}_test PRIVATE test_support tt_${name})
    set_property(TARGET ${name}_test PROPERTY LINK_LIBRARY_OVERRIDE_tt_${name} WHOLE_ARCHIVE)
    if(sources)
        add_test(NAME ${name} COMMAND ${name}_test)
    endif()
endforeach()

# The frontier, the scheduler, the store and the replicas together, in a made-up web on virtual time.
file(GLOB sources CONFIGURE_DEPENDS simulation/*.c)
add_executable(simulation_test support/main.c ${sources})
target_link_libraries(simulation_test PRIVATE test_support tt_control tt_maintenance)
add_test(NAME simulation COMMAND simulation_test)

# The public suites lie outside the project. Without them this reports a skip.
set(TIPTOE_CONFORMANCE_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Where the public test suites are")
file(GLOB sources CONFIGURE_DEPENDS conformance/*.c)
add_executable(conformance_test support/main.c ${sources})
target_link_libraries(conformance_test PRIVATE test_support tt_extract tt_robots)
add_test(NAME conformance COMMAND conformance_test ${TIPTOE_CONFORMANCE_DATA})
set_tests_properties(conformance PROPERTIES SKIP_RETURN_CODE 77)

find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
add_test(NAME end_to_end COMMAND ${PYTEST} -q -rs -n 4 -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/end_to_end)
set_tests_properties(end_to_end PROPERTIES ENVIRONMENT TIPTOE=$<TARGET_FILE:tiptoe> TIMEOUT 7200 COST 1000)
