#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(error *err, const char *format, ...)
{
    error next; /* The arguments may quote the present text. */
    va_list args;
    va_start(args, format);
    vsnprintf(next.text, sizeof next.text, format, args);
    va_end(args);
    *err = next;
}
