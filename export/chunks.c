/* JSON Lines with one row for each piece of a page's Markdown. */
#include "export/format.h"

#include "extract/chunker.h"

typedef struct {
    json_t *object; /* With the page's own fields. */
    buf *out;
    int64_t count;
} page_rows;

static json_t *headings_of(const chunk *c)
{
    json_t *list = json_array();
    for (size_t i = 0; i < HEADING_LEVELS; i++)
        if (c->headings[i].len)
            json_array_append_new(list, json_text(c->headings[i]));
    return list;
}

static void add_row(void *context, const chunk *c)
{
    page_rows *rows = context;
    sha256 digest = sha256_of(c->text);
    json_put(rows->object, "chunk", c->text.len ? json_integer(rows->count++) : json_null());
    json_put(rows->object, "headings", headings_of(c));
    json_put(rows->object, "anchor", json_text_or_null(c->anchor));
    json_put(rows->object, "text", json_text_or_null(c->text));
    json_put(rows->object, "sha256", c->text.len ? json_of_sha256(&digest) : json_null());
    json_write(rows->object, rows->out);
    buf_add_char(rows->out, '\n');
}

static void render(const export_context *x, coder *c, row *r)
{
    (void)c;
    page_rows rows = {row_as_object(&x->fields, r), &r->output};
    const buf *parts = r->extraction.parts;
    markdown_cut(buf_span(&parts[PART_MARKDOWN]), buf_span(&parts[PART_HEADINGS]),
                 &(chunk_sink){(size_t)x->query->chunk_size, add_row, &rows});
    if (!rows.count && x->query->is_feed) /* An index must hear of a page that has no text left. */
        add_row(&rows, &(chunk){0});
    json_decref(rows.object);
}

const format CHUNKS_FORMAT = {"chunks",        "", FROM_FETCHES, "url", NEED_MARKDOWN | NEED_HEADINGS,
                              .render = render};
