#include "parser/document.h"

#include "base/headers.h"

#define SNIFFED_BYTES 1024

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

span declared_media_type(span headers)
{
    span declared = media_type_of(headers_get(headers, "content-type"));
    return span_ends(declared, "/unknown") ? SPAN("") : declared;
}

span document_media_type(span headers, span body)
{
    span declared = declared_media_type(headers);
    if (declared.len)
        return declared;
    const charset *marked = charset_take_bom(&body);
    span start = span_trim(span_first(body, SNIFFED_BYTES));
    if (span_starts(start, SPAN("%PDF-")))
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
