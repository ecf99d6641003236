/* tests/support/support.h: what every test file needs beside Check. */
#pragma once

#include "base/json.h"

#include <check.h>

void register_tests(const char *name, const TTest *const *tests, size_t count);

/* Stands once, at the end of a file, and lists its tests. */
#define TESTS(...)                                                                                           \
    [[gnu::constructor]] static void register_file(void)                                                     \
    {                                                                                                        \
        const TTest *tests[] = {__VA_ARGS__};                                                                \
        register_tests(__FILE__, tests, COUNT_OF(tests));                                                    \
    }

void assert_span_at(span got, const char *wanted, const char *file, int line);
#define assert_span(got, wanted) assert_span_at(got, wanted, __FILE__, __LINE__)
#define assert_buf(got, wanted) assert_span(buf_span(&(got)), wanted)
/* Check reports each assertion that holds to its parent process, which is too slow for a long loop. */
#define require(condition, ...) ((condition) ? (void)0 : (void)ck_abort_msg(__VA_ARGS__))

/* Seeded, so that a failure repeats. Each test starts from the same seed. */
uint64_t chance(uint64_t below);
const char *any_of(const char *const *texts, size_t count);
#define ANY_OF(texts) any_of(texts, COUNT_OF(texts))

/* JSON with ' for ", to keep the tests readable. The caller owns it. */
json_t *json_of(const char *text);

/* It is removed when the test ends. It lies in memory where there is room, since the tests commit often. */
const char *temporary_folder(void);
/* The folder that the command line named. */
extern const char *data_folder;
