/* base/error.h: why something could not be done, in words for the user. */
#pragma once

typedef struct {
    char text[768];
} error;

[[gnu::format(printf, 2, 3)]] void error_set(error *err, const char *format, ...);

/* Sets the text and gives false, for `return FAIL(err, ...)`. */
#define FAIL(err, ...) (error_set((err), __VA_ARGS__), false)
