#include "extract/language.h"

#include <textcat.h>

#define LEAST_BYTES 60
#define SAMPLE_BYTES 1200

/* Half of the web is, and the library takes ten times as long as the rest of a page's export. */
static bool is_plainly_english(span text)
{
    size_t words = 0, articles = 0, others = 0;
    for (span word; (word = span_word(&text)).len; words++) {
        articles += span_is(word, "the");
        others +=
            word.len <= 5 && span_among(word, "of and to is that for with this are from be by it you which");
    }
    return articles >= 2 && articles * 40 >= words && (articles + others) * 9 >= words;
}

/* The library ranks by likeness alone. Where it cannot tell a language from a near twin that is far rarer,
 * the common one is the better guess. */
static span from_likeliest(span verdict)
{
    static const struct {
        const char *rare, *common;
    } twins[] = {{"[sco-", "[en-"}, {"[rue-", "[uk-"}, {"[bho-", "[hi-"}, {"[oc-", "[ca-"}};
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (span_begins(verdict, twins[i].rare) && span_search(verdict, twins[i].common) < verdict.len)
            return span_after(verdict, span_search(verdict, twins[i].common));
    return verdict;
}

void language_detect(language_detector *d, span text, buf *out)
{
    if (text.len < LEAST_BYTES)
        return;
    /* The middle is the likeliest to be prose. */
    size_t from = text.len > SAMPLE_BYTES ? (text.len - SAMPLE_BYTES) / 2 : 0,
           end = MIN(from + SAMPLE_BYTES, text.len);
    while (from && (text.ptr[from] & 0xc0) == 0x80)
        from--;
    while (end < text.len && (text.ptr[end] & 0xc0) == 0x80)
        end++;
    if (is_plainly_english(span_between(text.ptr + from, text.ptr + end))) {
        buf_add_text(out, "en");
        return;
    }
    d->library =
        d->library ? d->library : special_textcat_Init(LANGUAGES_FOLDER "/fpdb.conf", LANGUAGES_FOLDER "/");
    char *sample = span_copy(span_between(text.ptr + from, text.ptr + end));
    span verdict = span_of(d->library ? textcat_Classify(d->library, sample, strlen(sample))
                                      : ""); /* "[de--utf8][nl--utf8]" */
    verdict = from_likeliest(verdict);
    if (span_begins(verdict, "["))
        buf_add(out, span_after(span_first(verdict, span_index(verdict, '-')), 1));
    free(sample);
}

void language_detector_free(language_detector *d)
{
    if (d->library)
        textcat_Done(d->library);
}
