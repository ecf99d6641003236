#include "export/file_names.h"

#include "base/digest.h"
#include "parser/content_types.h"

#define MOST_NAME_BYTES 120
#define MOST_FOLDER_BYTES 900

void file_name_add_mark(buf *out, span of)
{
    buf_printf(out, "~%08x", (unsigned)(hash_of(of, 0) & UINT32_MAX));
}

/* Keeps letters of any script. Escapes what a shell, a terminal or Windows would trip on, and a
 * first dot or dash, so that no name is "..", hidden, or an option. */
static void add_name(buf *out, span escaped)
{
    buf plain = {0};
    buf_add_percent_decoded(&plain, escaped);
    span name = is_utf8(buf_span(&plain)) ? buf_span(&plain) : escaped;
    size_t start = out->len, i = 0;
    for (bool is_control = false;
         i < name.len && (out->len - start < MOST_NAME_BYTES || (name.ptr[i] & 0xc0) == 0x80); i++) {
        unsigned char c = (unsigned char)name.ptr[i];
        if (c < 0x80 || c >= 0xc0) /* These two first bytes cover C1 controls and the direction marks. */
            is_control = (c == 0xc2 && (unsigned char)name.ptr[i + 1] < 0xa0) ||
                         (c == 0xe2 && (unsigned char)name.ptr[i + 1] < 0x82);
        if (c >= 0x80 ? !is_control : is_alnum((char)c) || (c && strchr(i ? "-._+,=@" : "_+@", c)))
            buf_add_char(out, (char)c);
        else
            buf_add_percent(out, c);
    }
    if (i < name.len)
        file_name_add_mark(out, escaped);
    if (!name.len)
        buf_add_char(out, '_');
    buf_free(&plain);
}

static const char *ending_for(const document *doc, naming how, span name)
{
    span ending = span_has(name, '.') ? span_after_last(name, '.') : SPAN("");
    if (document_is_html(doc))
        return span_among(ending, "html htm xhtml") ? "" : ".html";
    static const struct {
        const char *types, *ending, *others;
        bool is_only_for_browsers;
    } known[] = {{"text/plain", ".txt", "txt md"},
                 {"application/pdf", ".pdf", "pdf"},
                 {"application/json", ".json", "json"},
                 {"text/css", ".css", "css"},
                 {"text/xml application/xml", ".xml", "xml"},
                 {"text/javascript application/javascript application/x-javascript", ".js", "js mjs", true},
                 {"image/svg+xml", ".svg", "svg", true},
                 {"image/png", ".png", "png", true},
                 {"image/jpeg", ".jpg", "jpg jpeg", true},
                 {"image/gif", ".gif", "gif", true},
                 {"image/webp", ".webp", "webp", true}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (span_among(doc->media_type, known[i].types) &&
            (how == NAME_BY_TYPE ? !span_among(ending, known[i].others)
                                 : !ending.len && !known[i].is_only_for_browsers))
            return known[i].ending;
    return "";
}

void file_name_for(const document *doc, naming how, buf *path)
{
    const url *u = &doc->url;
    bool is_markdown = how == NAME_AS_MARKDOWN;
    add_name(path, u->host);
    if (u->port != (u->https ? 443 : 80))
        buf_printf(path, "_%u", u->port);
    span name = span_after_last(u->path, '/'),
         folders = span_after(span_first(u->path, u->path.len - name.len), 1);
    while (folders.len && path->len < MOST_FOLDER_BYTES) {
        buf_add_char(path, '/');
        add_name(path, span_cut(&folders, '/'));
    }
    buf_add_char(path, '/');
    if (is_markdown && span_has(name, '.') && span_among(span_after_last(name, '.'), "html htm xhtml md"))
        name.len -= span_after_last(name, '.').len + 1;
    add_name(path, name.len ? name : SPAN("index"));
    if (u->query.len > 1) {
        buf_add_char(path, '@');
        add_name(path, span_first(span_after(u->query, 1), MOST_NAME_BYTES / 8));
    }
    if (u->route.len) {
        buf_add_char(path, '@');
        add_name(path, span_after(u->route, 1 + span_begins(u->route, "#/")));
    }
    if (folders.len || u->query.len > MOST_NAME_BYTES / 8 + 1)
        file_name_add_mark(path, u->text);
    buf_add_text(
        path, is_markdown ? ".md" : ending_for(doc, how, u->query.len > 1 || u->route.len ? SPAN("") : name));
}
