/* The man page and the shells' completions, from the same tables as --help. */
#include "cli/help.h"

static void add_roff(buf *out, const char *text)
{
    if (*text == '.' || *text == '\'')
        buf_add_text(out, "\\&");
    for (; *text; text++)
        buf_add(out, *text == '-'    ? SPAN("\\-")
                     : *text == '\\' ? SPAN("\\e")
                     : *text == '\'' ? SPAN("\\(aq")
                                     : (span){text, 1});
    buf_add_char(out, '\n');
}

static void add_man_options(void *out, const option_table *table)
{
    buf term = {0}, description = {0};
    for (const option *row = table->rows; row < table->rows + table->count; row++) {
        if (!option_is_shown(table, row))
            continue;
        option_describe(row, &term, &description);
        buf_add_text(out, ".TP\n.B ");
        add_roff(out, term.ptr);
        add_roff(out, description.ptr);
    }
    buf_free(&term);
    buf_free(&description);
}

static void add_own_man_options(void *out, const option_table *table)
{
    if (table != &COMMON_TABLE && table != &CLUSTER_TABLE)
        add_man_options(out, table);
}

void write_man_page(buf *out)
{
    buf_add_text(
        out, ".TH TIPTOE 1 \"\" \"tiptoe " TIPTOE_VERSION
             "\"\n.SH NAME\ntiptoe \\- a polite web crawler\n.SH SYNOPSIS\n"
             ".B tiptoe\n.I COMMAND\n[\\fIARGUMENTS\\fR] [\\fIOPTIONS\\fR]\n.SH OPTIONS OF EVERY COMMAND\n");
    add_man_options(out, &COMMON_TABLE);
    buf_add_text(out, ".SH OPTIONS FOR A CLUSTER\n");
    add_man_options(out, &CLUSTER_TABLE);
    buf_add_text(out, ".SH COMMANDS\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        const command *c = COMMANDS[i];
        buf_printf(out, ".SS tiptoe %s %s\n%s.\n", c->name, c->arguments, c->summary);
        if (c->details)
            add_roff(out, c->details);
        if (strcmp(c->name, "crawl") == 0 || !c->takes_settings)
            command_tables(c, add_own_man_options, out);
        else
            buf_add_text(out, "It takes the options of crawl.\n");
        buf_add_text(out, ".PP\n.EX\n");
        add_roff(out, c->examples);
        buf_add_text(out, ".EE\n");
    }
    buf_add_text(out, ".SH EXIT STATUS\n0: done, even if some pages failed. 1: could not work, or the crawl "
                      "holds no page.\n"
                      "2: wrong usage. 130 and 143: stopped by SIGINT and SIGTERM.\n"
                      ".SH SEE ALSO\nThe manual is in /usr/share/doc/tiptoe.\n");
}

static void add_bash_names(void *out, const option_table *table)
{
    for (const option *row = table->rows; row < table->rows + table->count; row++)
        if (option_is_shown(table, row))
            buf_printf(out, " --%s", row->name);
}

static void add_bash_choices(void *out, const option_table *table)
{
    for (const option *row = table->rows; row < table->rows + table->count; row++)
        if (row->type == OPTION_CHOICE)
            buf_printf(out, "        [[ $previous == --%s ]] && words=$(tr '|' ' ' <<<'%s')\n", row->name,
                       row->value);
}

void write_bash_completion(buf *out)
{
    buf_add_text(out,
                 "# bash completion for tiptoe\n_tiptoe() {\n"
                 "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} words=\n"
                 "    case $COMP_CWORD:${COMP_WORDS[1]} in\n    1:*) words='--help --version");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        buf_printf(out, " %s", COMMANDS[i]->name);
    buf_add_text(out, "' ;;\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        buf_printf(out, "    *:%s)\n        [[ $current == -* ]] && words='", COMMANDS[i]->name);
        command_tables(COMMANDS[i], add_bash_names, out);
        buf_add_text(out, "'\n");
        command_tables(COMMANDS[i], add_bash_choices, out);
        buf_add_text(out, "        ;;\n");
    }
    buf_add_text(out, "    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\n"
                      "complete -o default -F _tiptoe tiptoe\n");
}

static void add_zsh_text(buf *out, const char *text)
{
    for (; *text; text++)
        buf_add(out, *text == '\''  ? SPAN("'\\''")
                     : *text == '[' ? SPAN("(")
                     : *text == ']' ? SPAN(")")
                     : *text == ':' ? SPAN("\\:")
                                    : (span){text, 1});
}

static void add_zsh_options(void *out, const option_table *table)
{
    for (const option *row = table->rows; row < table->rows + table->count; row++) {
        if (!option_is_shown(table, row))
            continue;
        buf_printf(out, "            '%s--%s[", row->type == OPTION_LIST ? "*" : "", row->name);
        add_zsh_text(out, row->help);
        buf_add_text(out, row->type == OPTION_FLAG     ? "]"
                          : row->type == OPTION_CHOICE ? "]:value:("
                                                       : "]:value:_files");
        for (const char *c = row->value; row->type == OPTION_CHOICE && *c; c++)
            buf_add(out, *c == '|' ? SPAN(" ") : (span){c, 1});
        buf_add_text(out, row->type == OPTION_CHOICE ? ")' \\\n" : "' \\\n");
    }
}

void write_zsh_completion(buf *out)
{
    buf_add_text(out, "#compdef tiptoe\nif (( CURRENT == 2 )); then\n    local -a commands=(\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        buf_printf(out, "        '%s:", COMMANDS[i]->name);
        add_zsh_text(out, COMMANDS[i]->summary);
        buf_add_text(out, "'\n");
    }
    buf_add_text(out, "    )\n    _describe command commands\n    return\nfi\nshift words\n(( CURRENT-- "
                      "))\ncase $words[1] in\n");
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        buf_printf(out, "    %s)\n        _arguments \\\n", COMMANDS[i]->name);
        command_tables(COMMANDS[i], add_zsh_options, out);
        buf_add_text(out, "            '*:file:_files' ;;\n");
    }
    buf_add_text(out, "esac\n");
}
