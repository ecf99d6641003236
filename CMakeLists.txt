cmake_minimum_required(VERSION 3.25)
project(tiptoe VERSION 0.1.0 LANGUAGES C DESCRIPTION "A polite web crawler")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
option(TIPTOE_TESTS "Build the tests" OFF)
option(TIPTOE_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(TIPTOE_WERROR "Treat warnings as errors" OFF)

# A struct's later members are often left zero on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-missing-field-initializers
                    -fstack-protector-strong $<$<BOOL:${TIPTOE_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE TIPTOE_VERSION="${PROJECT_VERSION}" $<$<CONFIG:Release>:_FORTIFY_SOURCE=2>)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(library libcurl libcares gumbo lmdb libdeflate zlib libzstd libbrotlidec libssl libcrypto libpsl icu-uc expat
                jansson libpcre2-8 libuv libzip inih libmicrohttpd)
    pkg_check_modules(${library} REQUIRED IMPORTED_TARGET QUIET ${library})
endforeach()
find_library(CSV_LIBRARY csv REQUIRED)
find_library(NATS_LIBRARY nats REQUIRED)

# Each folder is one static library, and links only what lies below it. ARCHITECTURE.md has the levels.
function(folder name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PACKAGES;LIBRARIES")
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    list(TRANSFORM arg_USES PREPEND tt_)
    list(TRANSFORM arg_PACKAGES PREPEND PkgConfig::)
    add_library(tt_${name} STATIC ${sources})
    target_link_libraries(tt_${name} PUBLIC ${arg_USES} ${arg_PACKAGES} ${arg_LIBRARIES})
endfunction()

folder(base PACKAGES libdeflate libzstd libbrotlidec libcrypto icu-uc jansson libpcre2-8 LIBRARIES Threads::Threads m)
folder(url USES base PACKAGES libpsl)
folder(settings USES url PACKAGES inih)
folder(robots USES base)
folder(dedup USES url)
folder(parser USES url PACKAGES gumbo expat zlib LIBRARIES ${CSV_LIBRARY})
folder(storage USES settings PACKAGES lmdb)
folder(fetch USES settings PACKAGES libcurl libcares libssl libuv)
folder(frontier USES storage robots dedup parser PACKAGES libcurl)
folder(export USES storage robots dedup parser PACKAGES libzip)
folder(monitor USES frontier export)
folder(crawler USES frontier fetch export)
folder(cli USES crawler monitor PACKAGES libmicrohttpd LIBRARIES ${NATS_LIBRARY})
target_compile_definitions(tt_cli PRIVATE GUMBO_VERSION="${gumbo_VERSION}")

function(generate target output script)
    set(path ${PROJECT_BINARY_DIR}/generated/${output})
    add_custom_command(OUTPUT ${path} COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/${script} ${path} ${ARGN}
                       DEPENDS scripts/${script} ${ARGN})
    target_sources(${target} PRIVATE ${path})
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
generate(tt_parser entities.inc make_entities.py)

add_executable(tiptoe cli/main.c)
target_link_libraries(tiptoe PRIVATE tt_cli)
