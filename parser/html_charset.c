#include "parser/html_charset.h"

#include "base/headers.h"
#include "parser/references.h"

#define SAMPLE_BYTES 8000

/* By the byte order mark, which it takes off *body, or else by the header. NULL if neither says. */
static const charset *declared_charset(const document *doc, span *body)
{
    const charset *marked = charset_take_bom(body);
    return marked ? marked
                  : charset_by_label(header_parameter(headers_get(doc->headers, "content-type"), "charset"));
}

/* Markup that could be read as ASCII is not UTF-16, whatever it says. */
static const charset *charset_in_markup(span label)
{
    const charset *found = charset_by_label(label);
    return found == CHARSET_UTF16LE || found == CHARSET_UTF16BE ? CHARSET_UTF8 : found;
}

/* The value of `name = value` anywhere in the text. A quote that is never closed gives none. */
static span assigned_value(span text, const char *name)
{
    do {
        text = span_trim_start(span_after(text, span_search(text, name) + strlen(name)));
    } while (text.len && text.ptr[0] != '=');
    text = span_trim_start(span_after(text, 1));
    if (span_begins(text, "\"") || span_begins(text, "'")) {
        span quoted = span_after(text, 1);
        return span_has(quoted, text.ptr[0]) ? span_cut(&quoted, text.ptr[0]) : SPAN("");
    }
    size_t len = 0;
    while (len < text.len && text.ptr[len] != ';' && !is_space(text.ptr[len]))
        len++;
    return span_first(text, len);
}

static const charset *xml_declared_charset(span body)
{
    if (!span_starts(body, SPAN("<?xml")))
        return NULL;
    return charset_in_markup(assigned_value(span_cut(&body, '>'), "encoding"));
}

static const charset *meta_charset(const tag *meta)
{
    const charset *found = charset_in_markup(tag_attribute(meta, "charset"));
    if (!found && span_is(tag_attribute(meta, "http-equiv"), "content-type"))
        found = charset_in_markup(assigned_value(tag_attribute(meta, "content"), "charset"));
    return found;
}

static const charset *first_meta_charset(span markup, bool looks_into_scripts)
{
    const charset *found = NULL;
    tag_scanner scanner;
    tags_start(&scanner, markup, SCAN_FASTEST);
    scanner.knows_no_raw_text = looks_into_scripts;
    for (tag t; !found && tags_next(&scanner, &t);)
        if (t.kind == TAG_META)
            found = meta_charset(&t);
    return found;
}

/* Markup and scripts would drown the words, so the detector gets only the stretches of text that are not
 * ASCII. */
static const charset *detected_charset(span body)
{
    if (is_mostly_utf8(body))
        return CHARSET_UTF8;
    buf sample = {0};
    while (body.len && sample.len < SAMPLE_BYTES) {
        span stretch = span_cut(&body, '<');
        stretch = span_has(stretch, '>') ? span_after(stretch, span_index(stretch, '>') + 1) : stretch;
        if (!span_is_ascii(stretch))
            buf_printf(&sample, "%.*s ", SPAN_ARG(stretch));
    }
    const charset *found = sample.len ? charset_detect(buf_span(&sample)) : NULL;
    buf_free(&sample);
    return found ? found : CHARSET_LATIN;
}

/* The whole page is searched, since a browser starts over when it meets a late <meta>. Failing that, its
 * first guess stands, which comes from a prescan of 1,024 bytes that takes scripts for markup. */
static const charset *choose_charset(const document *doc, span *body, bool *is_valid_utf8)
{
    size_t whole = body->len;
    const charset *found = declared_charset(doc, body);
    *is_valid_utf8 = (!found || found == CHARSET_UTF8) && is_utf8(*body);
    if (found && (found != CHARSET_UTF8 || *is_valid_utf8 || body->len < whole || is_mostly_utf8(*body)))
        return found;
    if (!(found = first_meta_charset(*body, false)) &&
        !(found = first_meta_charset(span_first(*body, 1024), true)))
        found = xml_declared_charset(*body);
    return found ? found : *is_valid_utf8 ? CHARSET_UTF8 : detected_charset(*body);
}

const charset *html_charset(const document *doc, span *body)
{
    return choose_charset(doc, body, &(bool){false});
}

span html_as_utf8(const document *doc, const charset **encoding, buf *room)
{
    span body = doc->body;
    bool is_valid_utf8;
    *encoding = choose_charset(doc, &body, &is_valid_utf8);
    if (is_valid_utf8 && *encoding == CHARSET_UTF8)
        return body;
    charset_decode(*encoding, body, room);
    return buf_span(room);
}

void html_source_open(html_source *source, const document *doc)
{
    span body = doc->body;
    *source = (html_source){.doc = doc, .encoding = declared_charset(doc, &body)};
    /* The ISO-2022 encodings can hide a "<" behind an escape. */
    if (!source->encoding && span_has(body, '\033'))
        html_source_charset(source);
    if (source->encoding && !charset_keeps_ascii(source->encoding)) {
        charset_decode(source->encoding, body, &source->decoded_page);
        body = buf_span(&source->decoded_page);
    }
    if (source->encoding == CHARSET_UTF8) /* That is checked when it first matters. */
        source->encoding = NULL;
    tags_start(&source->scanner, body, SCAN_FASTEST);
    source->scanner.is_xml = span_ends(doc->media_type, "+xml");
}

void html_source_close(html_source *source)
{
    buf_free(&source->decoded_page);
    buf_free(&source->decoded);
    buf_free(&source->value);
}

const charset *html_source_charset(html_source *source)
{
    span body = source->doc->body;
    if (!source->encoding)
        source->encoding = html_charset(source->doc, &body);
    return source->encoding;
}

span html_source_utf8(html_source *source, span raw)
{
    if (source->decoded_page.len || span_is_ascii(raw))
        return raw;
    source->decoded.len = 0;
    charset_decode(html_source_charset(source), raw, &source->decoded);
    return buf_span(&source->decoded);
}

span html_source_text(html_source *source, span raw, bool in_attribute)
{
    unsigned char unusual = 0;
    for (size_t i = 0; i < raw.len; i++)
        unusual |= (unsigned char)((signed char)raw.ptr[i] <= '\r') | (raw.ptr[i] == '&');
    if (!unusual)
        return raw;
    source->value.len = 0;
    references_decode(html_source_utf8(source, raw), in_attribute, &source->value);
    return buf_span(&source->value);
}

const charset *document_text_charset(const document *doc, span *body)
{
    const charset *found = declared_charset(doc, body);
    if (!found)
        found = xml_declared_charset(*body);
    return found ? found : is_utf8(*body) ? CHARSET_UTF8 : detected_charset(*body);
}
