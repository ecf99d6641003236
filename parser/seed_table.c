#include "parser/seed_table.h"

#include "parser/seed.h"

#include <csv.h>

#define SAMPLE_ROWS 200
#define MOST_ROW_BYTES MIB

struct table_reader {
    struct csv_parser parser;
    buf text;
    size_t ends[MOST_CELLS], bytes;
    unsigned line;
    bool is_open;
    table_row row;
};

table_reader *table_reader_new(char separator)
{
    table_reader *r = mem_zeroed(sizeof *r);
    csv_init(&r->parser, 0);
    csv_set_delim(&r->parser, (unsigned char)separator);
    return r;
}

void table_reader_free(table_reader *r)
{
    csv_free(&r->parser);
    buf_free(&r->text);
    free(r);
}

static void on_cell(void *bytes, size_t len, void *context)
{
    table_reader *r = context;
    if (r->row.count < MOST_CELLS) {
        buf_add(&r->text, (span){bytes, len});
        r->ends[r->row.count++] = r->text.len;
    }
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    ((table_reader *)context)->is_open = false;
}

/* "# a note" is a comment. But a cell may be the heading "#", a rank such as "#2", or a spreadsheet's
 * error in any language, such as "#N/A" or "#WERT!". */
static bool is_blank_or_comment(span line, char separator)
{
    if (!span_begins(line, "#") || !span_has(line, separator))
        return !line.len || line.ptr[0] == '#';
    span cell = span_after(span_cut(&line, separator), 1);
    bool is_error = !span_has(cell, ' ') &&
                    (span_ends(cell, "!") || span_ends(cell, "?") || span_among(cell, "n/a n/d nv n/b"));
    return cell.len && !span_is_digits(cell) && !is_error;
}

const table_row *table_reader_add(table_reader *r, span line)
{
    r->line++;
    if (!r->is_open) {
        if (is_blank_or_comment(span_trim(line), (char)csv_get_delim(&r->parser)))
            return NULL;
        r->is_open = true;
        r->row.line = r->line;
        r->row.count = r->text.len = r->bytes = 0;
    }
    if ((r->bytes += line.len) > MOST_ROW_BYTES)
        return NULL;
    csv_parse(&r->parser, line.ptr, line.len, on_cell, on_row, r);
    csv_parse(&r->parser, "\n", 1, on_cell, on_row, r);
    if (r->is_open)
        return NULL;
    for (size_t i = 0; i < r->row.count; i++)
        r->row.cells[i] =
            seed_trim(span_after(span_first(buf_span(&r->text), r->ends[i]), i ? r->ends[i - 1] : 0));
    return &r->row;
}

unsigned table_reader_unfinished(const table_reader *r)
{
    return r->is_open ? r->row.line : 0;
}

static int heading_rank(span cell)
{
    if (span_among(cell, "url urls seed seeds uri"))
        return 2;
    span last = span_after_last(span_after_last(cell, ' '), '_');
    return span_among(last, "url urls link links address website websites site sites domain domains host "
                            "hosts hostname homepage origin");
}

bool is_url_heading(span cell)
{
    return heading_rank(cell) > 0;
}

typedef struct {
    table_layout layout;
    unsigned seeds[MOST_CELLS], with_scheme[MOST_CELLS];
    int rank[MOST_CELLS];
    unsigned rows, split_rows; /* With a seed; and with more than one cell too. */
    unsigned whole_lines;      /* Lines of the latter that would also do as one URL. */
    unsigned heading_cells;
    bool heading_is_known;
} survey;

static void survey_heading(survey *s, const table_row *row)
{
    bool known = false, blank = true;
    for (size_t i = 0; i < row->count; i++) {
        known |= is_url_heading(row->cells[i]);
        blank &= !row->cells[i].len;
        if (span_search(row->cells[i], "://") < row->cells[i].len)
            return; /* A bad seed, which must be named as one. */
    }
    if (blank || (s->heading_is_known && !known))
        return;
    s->heading_is_known = known;
    s->heading_cells = (unsigned)row->count;
    s->layout.heading_line = row->line;
    for (size_t i = 0; i < row->count; i++) {
        s->rank[i] = heading_rank(row->cells[i]);
        if (span_is(row->cells[i], "priority"))
            s->layout.priority_column = i;
    }
}

static void survey_row(survey *s, const table_row *row, span line, buf *text)
{
    seed found;
    unsigned seeds = 0;
    for (size_t i = 0; i < row->count; i++) {
        if (!seed_parse(row->cells[i], text, &found)) {
            seeds++;
            s->seeds[i]++;
            s->with_scheme[i] += !found.guessed;
        }
    }
    if (!seeds && !s->rows)
        survey_heading(s, row);
    s->rows += seeds > 0;
    if (!seeds || row->count < 2)
        return;
    s->split_rows++;
    line = span_trim(span_first(line, span_search(line, " #")));
    s->whole_lines += !span_has(line, ' ') && !span_has(line, '\t') && !span_has(line, '"') &&
                      row->cells[row->count - 1].len && !span_ends(row->cells[0], "/") &&
                      !seed_parse(line, text, &found);
}

static bool is_better_column(const survey *s, size_t a, size_t b)
{
    if (!s->seeds[a] || !s->seeds[b])
        return s->seeds[a];
    if (s->rank[a] != s->rank[b])
        return s->rank[a] > s->rank[b];
    return s->seeds[a] + s->with_scheme[a] > s->seeds[b] + s->with_scheme[b];
}

static void survey_with(survey *s, span preview, char separator)
{
    *s = (survey){.layout = {.separator = separator, .priority_column = MOST_CELLS}};
    table_reader *reader = table_reader_new(separator);
    buf text = {0};
    while (preview.len && s->rows < SAMPLE_ROWS) {
        span line = span_line(&preview);
        const table_row *row = table_reader_add(reader, line);
        if (row)
            survey_row(s, row, line, &text);
    }
    buf_free(&text);
    table_reader_free(reader);
    for (size_t i = 1; i < MOST_CELLS; i++)
        if (is_better_column(s, i, s->layout.column))
            s->layout.column = i;
    if (s->layout.heading_line && !s->heading_is_known)
        s->layout.doubt = "the rows before the first seed are taken as headings";
    for (size_t i = s->layout.column + 1; i < MOST_CELLS; i++)
        if (s->seeds[i] && !is_better_column(s, s->layout.column, i))
            s->layout.doubt =
                "several columns hold URLs, and the first is used. To use another, head it \"url\"";
}

/* URLs hold commas and semicolons too, so a split alone does not make a table. */
static bool is_table(const survey *s, span file_name)
{
    if (!s->split_rows || s->split_rows * 2 < s->rows)
        return false;
    bool all_split = s->split_rows == s->rows;
    return s->layout.column > 0 || s->heading_cells > 1 || s->whole_lines * 2 < s->split_rows ||
           (all_split && s->layout.separator == ',' && !s->layout.heading_line &&
            span_search(file_name, ".csv") < file_name.len);
}

/* Where two separators both give a table, the one that the heading is written with is right. */
static unsigned merit_of(const survey *s)
{
    return s->seeds[s->layout.column] + (s->heading_is_known && s->heading_cells > 1 ? SAMPLE_ROWS : 0);
}

table_layout table_layout_of(span preview, span file_name)
{
    table_layout best = {0};
    unsigned best_merit = 0;
    survey *s = mem_zeroed(sizeof *s);
    for (const char *separator = "\t;,|"; *separator; separator++) {
        survey_with(s, preview, *separator);
        if (is_table(s, file_name) && merit_of(s) > best_merit) {
            best = s->layout;
            best_merit = merit_of(s);
        } else if (!best_merit && s->rows > 1 && s->split_rows == s->rows) {
            best.doubt = "each line is taken as one URL, separator and all. If this is a table, give it a "
                         "heading row with \"url\"";
        }
    }
    free(s);
    return best;
}
