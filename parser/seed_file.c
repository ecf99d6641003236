#include "parser/seed_file.h"

#include "parser/lines.h"
#include "parser/seed_table.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_NAMED_LINES 100
#define SHOWN_BYTES 100

typedef struct {
    const char *name;
    const seed_listener *listener;
    uint64_t seeds, bad_lines;
    buf text;
} reader;

static void complain(reader *r, unsigned line, span value, const char *problem)
{
    if (++r->bad_lines > MOST_NAMED_LINES)
        return;
    error message;
    error_set(&message, "%s:%u: '%.*s' %s", r->name, line, SPAN_ARG(span_first(value, SHOWN_BYTES)), problem);
    r->listener->complain(r->listener->context, message.text);
}

static void take(reader *r, unsigned line, span value, span priority)
{
    seed found;
    uint64_t number = 0;
    const char *problem = seed_parse(value, &r->text, &found);
    if (problem) {
        complain(r, line, value, problem);
        return;
    }
    if (priority.len && (!span_to_number(priority, &number) || number > MOST_PRIORITY)) {
        complain(r, line, priority, "is no priority, which is a whole number from 0 to 10. The seed gets 0");
        number = 0;
    }
    found.priority = (int)number;
    r->seeds++;
    r->listener->found(r->listener->context, &found);
}

static span next_word(span *rest)
{
    span word = span_first(*rest, MIN(span_index(*rest, ' '), span_index(*rest, '\t')));
    *rest = seed_trim(span_after(*rest, word.len));
    return word;
}

/* A rank or a bullet may come first; then seeds, a priority and a comment. */
static void read_plain_line(reader *r, unsigned number, span line)
{
    line = seed_trim(line);
    if (!line.len || line.ptr[0] == '#' || (!r->seeds && is_url_heading(line) && !span_has(line, '.')))
        return;
    span rest = line, first = next_word(&rest);
    if (rest.len &&
        (span_among(first, "- *") || span_is_digits(span_first(first, first.len - span_ends(first, ".")))))
        line = rest;
    span priority = {0}, words = {line.ptr, 0};
    unsigned count = 0, bad = 0;
    seed ignored;
    for (rest = line; rest.len && rest.ptr[0] != '#';) {
        span word = next_word(&rest);
        if (count && span_begins(word, "priority=")) {
            priority = span_after_last(word, '=');
            break;
        }
        bad += count++ && (seed_parse(word, &r->text, &ignored) || ignored.guessed);
        words = span_between(line.ptr, span_end(word));
    }
    if (bad)
        complain(r, number, line, "has spaces in it: write one URL a line, with %20 for a space");
    while (!bad && words.len)
        take(r, number, next_word(&words), priority);
}

static void read_row(reader *r, const table_layout *layout, const table_row *row)
{
    span cell = layout->column < row->count ? row->cells[layout->column] : SPAN("");
    span priority = layout->priority_column < row->count ? row->cells[layout->priority_column] : SPAN("");
    if (row->line <= layout->heading_line || (is_url_heading(cell) && !span_has(cell, '.')))
        return;
    if (cell.len) {
        take(r, row->line, cell, priority);
        return;
    }
    for (size_t i = 0; i < row->count; i++) {
        if (row->cells[i].len) {
            complain(r, row->line, row->cells[i], "begins a row with nothing in the column of URLs");
            return;
        }
    }
}

static void read_lines(reader *r, lines *file, const table_layout *layout)
{
    span line;
    if (!layout->separator) {
        for (unsigned number = 1; lines_next(file, &line); number++)
            read_plain_line(r, number, line);
        return;
    }
    table_reader *table = table_reader_new(layout->separator);
    while (lines_next(file, &line)) {
        const table_row *row = table_reader_add(table, line);
        if (row)
            read_row(r, layout, row);
    }
    if (table_reader_unfinished(table))
        complain(r, table_reader_unfinished(table), SPAN("\""),
                 "opens a quote that is never closed, so the rest of the file is not read");
    table_reader_free(table);
}

static void remark(const reader *r, const char *text)
{
    error message;
    error_set(&message, "%s: %s", r->name, text);
    r->listener->complain(r->listener->context, message.text);
}

bool seed_file_read(int fd, const char *name, const seed_listener *listener, error *err)
{
    reader r = {.name = name, .listener = listener};
    lines *file = lines_open(fd);
    span preview = lines_preview(file);
    bool is_binary = span_has(span_first(preview, 1024), '\0');
    if (!is_binary) {
        table_layout layout = table_layout_of(preview, span_of(name));
        if (layout.doubt)
            remark(&r, layout.doubt);
        read_lines(&r, file, &layout);
    }
    buf_free(&r.text);
    if (r.bad_lines > MOST_NAMED_LINES) {
        error_set(err, "%llu more bad lines are not shown",
                  (unsigned long long)(r.bad_lines - MOST_NAMED_LINES));
        remark(&r, err->text);
    }
    if (!lines_close(file, err))
        return FAIL(err, "cannot read %s: %s", name, err->text);
    if (is_binary)
        return FAIL(err,
                    "%s is not text. Save a spreadsheet as CSV, and text as UTF-8 or as UTF-16 with a byte "
                    "order mark",
                    name);
    return r.seeds || FAIL(err,
                           "%s has no usable seed. Expected a URL or a domain on each line, or a CSV file "
                           "with a column of them",
                           name);
}

/* A mistyped "seeds.txt" must not be crawled as a domain. */
static bool looks_like_path(span argument)
{
    span rest = argument, first = span_cut(&rest, '/');
    if (span_search(argument, "://") < argument.len)
        return false;
    return !first.len || first.ptr[0] == '.' ||
           (!span_has(first, '.') && !span_has(first, ':') && !span_is(first, "localhost")) ||
           span_among(span_after_last(first, '.'),
                      "txt csv tsv gz lst list urls seeds json xlsx xls ods dat");
}

bool seed_argument_read(const char *argument, const seed_listener *listener, error *err)
{
    bool is_stdin = strcmp(argument, "-") == 0;
    int fd = is_stdin ? dup(STDIN_FILENO) : open(argument, O_RDONLY | O_CLOEXEC), cause = errno;
    struct stat info;
    /* A mirror of a site is often a folder with the site's name. */
    if (fd >= 0 && fstat(fd, &info) == 0 && S_ISDIR(info.st_mode)) {
        close(fd);
        fd = -1;
        cause = EISDIR;
    }
    if (fd >= 0)
        return seed_file_read(fd, is_stdin ? "stdin" : argument, listener, err);
    if (cause == EACCES || cause == EMFILE || looks_like_path(span_of(argument)))
        return FAIL(err, "cannot read the seed file %s: %s", argument, strerror(cause));
    buf text = {0};
    seed found;
    const char *problem = seed_parse(span_of(argument), &text, &found);
    if (!problem)
        listener->found(listener->context, &found);
    buf_free(&text);
    return !problem || FAIL(err, "'%.200s' is no file, and %s", argument, problem);
}
