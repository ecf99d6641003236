#include "monitor/print_report.h"

#include "base/log.h"
#include "base/option.h"
#include "monitor/print.h"

static void print_pages(const json_t *item, const char *member, buf *out)
{
    const char *page;
    const json_t *pages = json_object_get(item, member);
    EACH_TEXT (pages, page)
        terminal_line(out, "    on %s", page);
    long long more = json_get_int(item, "pages") - (long long)json_array_size(pages);
    if (more > 0)
        terminal_line(out, "    and on %s more (see --limit)", format_count(more).text);
}

static void print_link(const json_t *item, buf *out)
{
    terminal_line(out, "  %s: %s", json_get_text(item, "url"), json_get_text(item, "why"));
    print_pages(item, "linked_from", out);
    if (strcmp(json_get_text(item, "linked_as"), json_get_text(item, "url")) != 0)
        terminal_line(out, "    as %s", json_get_text(item, "linked_as"));
}

static void print_title(const json_t *item, buf *out)
{
    terminal_line(out, "  %s", json_get_text(item, "title"));
    print_pages(item, "urls", out);
}

static void print_urls(const json_t *item, buf *out)
{
    const char *url_text;
    bool is_group = json_object_get(item, "copies");
    if (is_group)
        terminal_line(out, "  %s (copies: %lld)", json_get_text(item, "url"), json_get_int(item, "copies"));
    EACH_TEXT (json_object_get(item, "urls"), url_text)
        terminal_line(out, "  %s%s", is_group ? "  = " : url_text_at ? "  -> " : "", url_text);
}

static void print_measure(const json_t *item, buf *out)
{
    short_text amount = json_object_get(item, "size")
                            ? format_bytes((uint64_t)json_get_int(item, "size"))
                            : format_duration((usec)(json_get_real(item, "seconds") * (double)SECOND));
    terminal_line(out, "  %9s  %s", amount.text, json_get_text(item, "url"));
}

static void print_seed(const json_t *item, buf *out)
{
    const char *seed = json_get_text(item, "url"), *page = json_get_text(item, "page"),
               *why = json_get_text(item, "why");
    bool moved = *page && strcmp(seed, page) != 0;
    terminal_line(out, "  %s%s%s", seed, moved ? " -> " : *why ? ": " : "", moved ? page : why);
}

static const struct {
    const char *name, *heading;
    void (*print)(const json_t *, buf *);
} sections[] = {{"broken", "Broken links", print_link},
                {"unchecked", "Links that could not be checked", print_link},
                {"broken_canonicals", "Broken canonicals", print_link},
                {"duplicate_titles", "Titles that pages share", print_title},
                {"missing_titles", "Pages with no title", print_seed},
                {"sitemap_only", "Pages that only a sitemap leads to", print_seed},
                {"redirects", "Redirect chains", print_urls},
                {"duplicates", "Groups of duplicates", print_urls},
                {"slow", "Pages that took a second or more", print_measure},
                {"large", "Pages of 1 MiB or more", print_measure},
                {"seeds_with_page", "Seeds that gave a page", print_seed},
                {"seeds_without_page", "Seeds that gave no page", print_seed}};

void print_report(const json_t *report, buf *out)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        size_t at;
        json_t *list = json_object_get(report, sections[i].name), *items = json_object_get(list, "items"),
               *item;
        if (list)
            terminal_line(out, "%s: %s", sections[i].heading, format_count(json_get_int(list, "count")).text);
        json_array_foreach (items, at, item)
            sections[i].print(item, out);
        if (json_get_int(list, "count") > (long long)json_array_size(items))
            terminal_line(out, "  and more (see --limit)");
    }
}
