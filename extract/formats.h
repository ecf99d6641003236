/* extract/formats.h: the functions that fill the table in extractor.c. */
#pragma once

#include "extract/extraction.h"

typedef enum {
    FIRST_TRY, /* In this process. It gives false if it needs what may crash or run away. */
    IN_CHILD,
    LAST_RESORT, /* The child has died. It gives false if it can do nothing by itself. */
} effort;

bool html_extract(const document *doc, wanted want, effort how, extraction *out);
bool pdf_extract(const document *doc, wanted want, effort how, extraction *out);
bool plain_extract(const document *doc, wanted want, effort how, extraction *out);
