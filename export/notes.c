/* A folder of Markdown files, with front matter. */
#include "export/file_names.h"
#include "export/folder.h"
#include "parser/content_types.h"

#include <unicode/utf8.h>

/* JSON is YAML, once the characters that YAML forbids or takes for line ends are escaped too. So a value
 * from a page cannot break out of its line. */
static void write_yaml(const json_t *value, buf *out)
{
    buf json = {0};
    json_write(value, &json);
    for (size_t at = 0; at < json.len;) {
        UChar32 c;
        U8_NEXT_UNSAFE(json.ptr, at, c);
        if ((c >= 0x7f && c <= 0x9f) || c == 0x2028 || c == 0x2029 || c == 0xfffe || c == 0xffff)
            buf_printf(out, "\\u%04X", (unsigned)c);
        else
            buf_add_code_point(out, (uint32_t)c);
    }
    buf_free(&json);
}

static bool has_note(const fetch_record *f)
{
    return f->has_body && content_type_of(&(document){.media_type = f->media_type})->text;
}

static void render_markdown(const export_context *x, coder *c, row *r)
{
    (void)c;
    if (!fetch_keeps_body(&r->entry.record) || !has_note(&r->entry.record))
        return;
    file_name_for(&r->document, NAME_AS_MARKDOWN, &r->note);
    buf_add_text(&r->output, "---\n");
    for (size_t i = 0; i < x->fields.count; i++) {
        json_t *value = field_value(&x->fields, i, r);
        if (!json_is_null(value) && !(json_is_array(value) && !json_array_size(value))) {
            buf_printf(&r->output, "%s: ", x->fields.items[i]->name);
            write_yaml(value, &r->output);
            buf_add_char(&r->output, '\n');
        }
        json_decref(value);
    }
    if (r->extraction.problem.len)
        buf_printf(&r->output, "text_error: \"%.*s\"\n", SPAN_ARG(buf_span(&r->extraction.problem)));
    buf_add_text(&r->output, "---\n\n");
    buf_add(&r->output, buf_span(&r->extraction.parts[PART_MARKDOWN]));
    buf_add_char(&r->output, '\n');
}

static bool open_notes(export_context *x, error *err)
{
    return folder_open(x, "markdown", err);
}

const format MARKDOWN_FORMAT = {"markdown",           "",
                                FROM_FETCHES,         "url,title,description,language,fetched_at,wishes",
                                NEED_MARKDOWN,        .writes_folder = true,
                                .has_file = has_note, .render = render_markdown,
                                .open = open_notes,   .write = folder_write,
                                .close = folder_close};
