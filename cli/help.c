#include "cli/help.h"

#include "settings/settings.h"

#define WIDTH 100
#define TERM_WIDTH 27

static void add_wrapped(buf *out, span text, size_t column, size_t indent)
{
    for (bool first = true; text.len; first = false) {
        span word = span_cut(&text, ' ');
        if (!first && column + 1 + word.len > WIDTH) {
            buf_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (!first) {
            buf_add_char(out, ' ');
            column++;
        }
        buf_add(out, word);
        column += word.len;
    }
    buf_add_char(out, '\n');
}

void help_row(buf *out, const char *term, const char *description)
{
    if (strlen(term) + 4 > TERM_WIDTH)
        buf_printf(out, "  %s\n%*s", term, TERM_WIDTH, "");
    else
        buf_printf(out, "  %-*s", TERM_WIDTH - 2, term);
    add_wrapped(out, span_of(description), TERM_WIDTH, TERM_WIDTH);
}

void help_overview(buf *out)
{
    buf_add_text(
        out, "tiptoe: a polite web crawler\n\nUsage: tiptoe COMMAND [ARGUMENTS] [OPTIONS]\n\nCommands:\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        buf_printf(out, "  %-10s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    buf_add_text(
        out,
        "\nTo start:\n  tiptoe crawl https://example.com/\n  tiptoe status\n  tiptoe export > pages.jsonl\n\n"
        "tiptoe COMMAND --help has each command's options and examples. tiptoe --version names its "
        "libraries.\n");
}

bool option_is_shown(const option_table *table, const option *row)
{
    return table != &SETTINGS_TABLE || !(row->tags & SETTING_HIDDEN);
}

void option_describe(const option *row, buf *term, buf *description)
{
    term->len = description->len = 0;
    buf_printf(term, "--%s%s%s", row->name, row->value ? " " : "", row->value ? row->value : "");
    buf_add_text(description, row->help);
    if (row->fallback)
        buf_printf(description, " (default: %s)", row->fallback);
    if (row->type == OPTION_LIST && strcmp(row->name, "dir") != 0)
        buf_add_text(description, ". May be repeated");
    buf_text(term);
    buf_text(description);
}

typedef struct {
    buf *out;
    const char *most_used;
    bool lists_most_used;
    const char *heading; /* It is printed before the next row. */
} option_lister;

static void add_options(void *context, const option_table *table)
{
    option_lister *l = context;
    buf term = {0}, description = {0};
    for (const option *row = table->rows; row < table->rows + table->count; row++) {
        l->heading = row->heading && l->most_used && !l->lists_most_used ? row->heading : l->heading;
        if (!option_is_shown(table, row) ||
            (l->most_used && span_among(span_of(row->name), l->most_used)) != l->lists_most_used)
            continue;
        if (l->heading)
            buf_printf(l->out, "\n%s:\n", l->heading);
        l->heading = NULL;
        option_describe(row, &term, &description);
        help_row(l->out, term.ptr, description.ptr);
    }
    buf_free(&term);
    buf_free(&description);
}

void help_command(const command *c, buf *out)
{
    buf_printf(out, "Usage: tiptoe %s %s%s[OPTIONS]\n\n%s.\n", c->name, c->arguments,
               *c->arguments ? " " : "", c->summary);
    if (c->details)
        add_wrapped(out, span_of(c->details), 0, 0);
    command_tables(c, add_options, &(option_lister){out, c->most_used, true, "Most used"});
    command_tables(c, add_options, &(option_lister){out, c->most_used, false, "Options"});
    if (c->more_help)
        c->more_help(out);
    buf_add_text(out, "\nExamples:\n");
    for (span rest = span_of(c->examples); rest.len;) {
        span line = span_line(&rest);
        buf_printf(out, "  %.*s\n", SPAN_ARG(line));
    }
}
