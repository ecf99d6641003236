#include "extract/language.h"

#include <textcat.h>

#define LEAST_BYTES 60
#define SAMPLE_BYTES 1200

void language_detect(language_detector *d, span text, buf *out)
{
    if (text.len < LEAST_BYTES)
        return;
    d->library =
        d->library ? d->library : special_textcat_Init(LANGUAGES_FOLDER "/fpdb.conf", LANGUAGES_FOLDER "/");
    /* The middle is the likeliest to be prose. */
    size_t from = text.len > SAMPLE_BYTES ? (text.len - SAMPLE_BYTES) / 2 : 0,
           end = MIN(from + SAMPLE_BYTES, text.len);
    while (from && (text.ptr[from] & 0xc0) == 0x80)
        from--;
    while (end < text.len && (text.ptr[end] & 0xc0) == 0x80)
        end++;
    char *sample = span_copy(span_between(text.ptr + from, text.ptr + end));
    span verdict = span_of(d->library ? textcat_Classify(d->library, sample, strlen(sample))
                                      : ""); /* "[de--utf8][nl--utf8]" */
    if (span_begins(verdict, "[sco-") &&
        span_search(verdict, "[en-") < verdict.len) /* Scots is close, and far rarer. */
        verdict = span_after(verdict, span_search(verdict, "[en-"));
    if (span_begins(verdict, "["))
        buf_add(out, span_after(span_first(verdict, span_index(verdict, '-')), 1));
    free(sample);
}

void language_detector_free(language_detector *d)
{
    if (d->library)
        textcat_Done(d->library);
}
