/* extract/dates.h: dates as pages write them. */
#pragma once

#include "base/buf.h"

/* Appends the first in the text: in RFC 3339 if it has a time and a zone, and otherwise as 2026-03-01. One
 * that could mean two days, such as 03/04/2026, is none. Gives where it begins, or NULL. */
const char *date_find(span text, buf *out);
