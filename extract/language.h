/* extract/language.h: the language of a text, by libexttextcat. */
#pragma once

#include "base/buf.h"

typedef struct {
    void *library; /* Opened at the first need. */
} language_detector;

/* Appends its code, such as "de", unless the text is too short or unclear. A detector belongs to one thread.
 */
void language_detect(language_detector *d, span text, buf *out);
void language_detector_free(language_detector *d);
