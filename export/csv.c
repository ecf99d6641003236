/* CSV for spreadsheets. No cell can become a formula. */
#include "export/format.h"

#include <csv.h>

/* A spreadsheet spills a longer cell into the next rows, where its text would begin cells of its own. */
#define MOST_CELL_BYTES 32000

/* The full-width signs work as formulas in some locales. */
static bool begins_formula(span text)
{
    while (text.len && (text.ptr[0] == ' ' || text.ptr[0] == '"' || text.ptr[0] == '\t' ||
                        text.ptr[0] == '\f' || !text.ptr[0]))
        text = span_after(text, 1);
    return span_among(span_first(text, 1), "= + - @") ||
           span_among(span_first(text, 3), "\xef\xbc\x9d \xef\xbc\x8b \xef\xbc\x8d \xef\xbc\xa0");
}

void csv_add_cell(buf *out, span text, char separator)
{
    buf cell = {0};
    if (begins_formula(text) || span_begins(text, "\t") || span_begins(text, "\r"))
        buf_add_char(&cell, '\'');
    size_t len = MIN(text.len, MOST_CELL_BYTES);
    while (len < text.len && (text.ptr[len] & 0xc0) == 0x80)
        len--;
    for (size_t i = 0; i < len; i++) {
        char c = text.ptr[i];
        if (c)
            buf_add_char(&cell, c);
        /* Where a spreadsheet parts cells at semicolons, our quotes mean nothing, and these begin cells. */
        if ((c == ';' || c == '\n' || c == '\r') && begins_formula(span_after(text, i + 1)))
            buf_add_char(&cell, '\'');
    }
    buf_add_text(&cell, len < text.len ? " [cut]" : "");
    size_t room = 2 * cell.len + 2;
    if (cell.len)
        out->len += csv_write(buf_room(out, room), room, cell.ptr, cell.len);
    buf_add_text(out, separator == ',' ? "," : "\r\n");
    buf_free(&cell);
}

void csv_heading(const export_context *x, buf *out)
{
    for (size_t i = 0; i < x->fields.count; i++)
        buf_printf(out, "%s%s", x->fields.items[i]->name, i + 1 < x->fields.count ? "," : "\r\n");
}

void csv_render(const export_context *x, coder *c, row *r)
{
    (void)c;
    for (size_t i = 0; i < x->fields.count; i++) {
        json_t *value = field_value(&x->fields, i, r);
        r->note.len = 0;
        if (!json_is_string(value) && !json_is_null(value) &&
            !(json_is_array(value) && !json_array_size(value)))
            json_write(value, &r->note);
        csv_add_cell(&r->output, json_is_string(value) ? json_span(value) : buf_span(&r->note),
                     i + 1 < x->fields.count ? ',' : '\n');
        json_decref(value);
    }
}

const format CSV_FORMAT = {"csv",
                           "csv",
                           FROM_FETCHES,
                           "url,status,fetched_at,content_type,size,sha256,duplicate_of,title,wishes",
                           .render = csv_render,
                           .heading = csv_heading};
