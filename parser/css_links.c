/* What a style sheet names: url(...), @import "..." and the strings of image-set(...). */
#include "parser/formats.h"
#include "parser/raw_text.h"

/* Reads up to the closing character, and undoes CSS's escapes. */
static span read_until(span css, char closer, span *raw, buf *out)
{
    size_t at = 0;
    out->len = 0;
    while (at < css.len && css.ptr[at] != closer) {
        if (css.ptr[at] != '\\' || ++at == css.len || hex_value(css.ptr[at]) < 0) {
            buf_add(out, span_first(span_after(css, at++), 1));
            continue;
        }
        uint32_t code = 0;
        for (size_t end = MIN(at + 6, css.len); at < end && hex_value(css.ptr[at]) >= 0; at++)
            code = code * 16 + (uint32_t)hex_value(css.ptr[at]);
        at += at < css.len && is_space(css.ptr[at]);
        buf_add_code_point(out, code && code < 0xd800 ? code : 0xfffd);
    }
    *raw = span_first(css, at);
    return span_after(css, at + 1);
}

static void tell(css_url_listener *listener, void *context, span raw, const buf *value)
{
    span text = span_trim(buf_span(value));
    if (text.len && text.ptr[0] != '#')
        listener(context, raw, text);
}

void css_each_url(span css, css_url_listener *listener, void *context)
{
    span raw;
    buf value = {0};
    bool string_is_url = false, in_image_set = false;
    while (css.len) {
        char c = css.ptr[0];
        if (c == '/' && span_begins(css, "/*")) {
            css = skip_block_comment(css);
        } else if (c == '@' && span_begins(css, "@namespace")) { /* Its URL is only a name. */
            span_cut(&css, ';');
        } else if (c == '"' || c == '\'') {
            css = read_until(span_after(css, 1), c, &raw, &value);
            if (string_is_url)
                tell(listener, context, raw, &value);
            string_is_url = false;
        } else if (to_lower(c) == 'u' && span_begins(css, "url(")) {
            css = span_trim_start(span_after(css, 4));
            string_is_url = span_begins(css, "\"") || span_begins(css, "'");
            if (!string_is_url) {
                css = read_until(css, ')', &raw, &value);
                tell(listener, context, raw, &value);
            }
        } else {
            bool ends_value = c == ';' || c == '}';
            in_image_set = !ends_value && (in_image_set || (c == 'i' && span_begins(css, "image-set(")));
            if (ends_value || c == '(' || c == ',')
                string_is_url = in_image_set && (c == ',' || span_begins((span){css.ptr - 3, 3}, "set"));
            string_is_url |= c == '@' && span_begins(css, "@import");
            css = span_after(css, c == '\\' ? 2 : 1);
        }
    }
    buf_free(&value);
}

static void add(void *sink, span raw, span reference)
{
    (void)raw;
    links_add(sink, reference, NULL, LINK_ASSET);
}

void css_scan(span css, link_sink *sink)
{
    css_each_url(css, add, sink);
}

void css_find_links(const document *doc, link_sink *sink)
{
    if (!sink->wants_assets)
        return;
    buf css = {0};
    span body = doc->body;
    const charset *encoding = document_text_charset(doc, &body);
    charset_decode(encoding, body, &css);
    css_scan(buf_span(&css), sink);
    buf_free(&css);
}
