#include "parser/document.h"

#include "base/headers.h"

#define SNIFFED_BYTES 1024
#define LEAST_TELLING_BYTES 128

bool looks_like_html(span body)
{
    span start = span_first(body, SNIFFED_BYTES);
    return span_search(start, "<html") < start.len || span_search(start, "<!doctype html") < start.len;
}

static bool looks_binary(span start)
{
    for (size_t i = 0; i < start.len; i++)
        if ((unsigned char)start.ptr[i] < ' ' && !is_space(start.ptr[i]) && start.ptr[i] != '\033')
            return true;
    return false;
}

bool looks_uncompressed(span body)
{
    static const char *const signatures[] = {PDF_SIGNATURE, "\x89PNG", "GIF8",  "\xff\xd8\xff",
                                             "RIFF",        "wOF",     "PK\3\4"};
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (span_starts(body, span_of(signatures[i])))
            return true;
    /* The first bytes of a compressed stream that was cut short may pass for text. */
    bool is_telling = body.len >= LEAST_TELLING_BYTES || (span_is_ascii(body) && body.len > 2);
    return charset_take_bom(&body) || (is_telling && !looks_binary(span_first(body, SNIFFED_BYTES)));
}

span declared_media_type(span headers)
{
    span declared = media_type_of(headers_get(headers, "content-type"));
    return span_ends(declared, "/unknown") ? SPAN("") : declared;
}

span document_media_type(span headers, span body)
{
    span declared = declared_media_type(headers);
    if (span_starts(body, SPAN(PDF_SIGNATURE)))
        return SPAN("application/pdf");
    if (declared.len)
        return declared;
    const charset *marked = charset_take_bom(&body);
    span start = span_trim(span_first(body, SNIFFED_BYTES));
    if (span_starts(start, SPAN(PDF_SIGNATURE)))
        return SPAN("application/pdf");
    if (span_begins(start, "<?xml") && !looks_like_html(start))
        return SPAN("text/xml");
    return !marked && !span_begins(start, "<") && looks_binary(start) ? SPAN("application/octet-stream")
                                                                      : SPAN("text/html");
}

void facts_free(facts *f)
{
    buf *fields[] = {&f->title,   &f->description, &f->language,        &f->canonical,
                     &f->json_ld, &f->directives,  &f->tdm_reservation, &f->tdm_policy};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buf_free(fields[i]);
}
