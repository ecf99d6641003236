#include "monitor/findings.h"

#define MOST_SUBJECT_BYTES (2 * (size_t)URL_MOST_BYTES)
/* A link in a site's footer is on every page. Only a report without a limit lists them all. */
#define MOST_LISTED_PAGES 1000

static const char *const section_names[FINDING_KINDS] = {
    "broken", "unchecked", "broken_canonicals", "duplicate_titles", "missing_titles", "sitemap_only"};
static const char *const fault_texts[] = {
    [FAULT_NO_ANCHOR] = "the page has no element of that id or name",
    [FAULT_ANCHOR_UNKNOWN] = "the page has no such anchor, but its scripts may make one",
    [FAULT_NO_URL] = "it cannot be read as a URL",
    [FAULT_SCHEME] = "its scheme looks mistyped",
    [FAULT_IN_TEMPLATE] = "it leads nowhere, but a script may fill in the <template> that holds it"};

void findings_add(sorter *all, const site_finding *f)
{
    buf record = {0};
    buf_printf(&record, "%c%.*s%c%.*s%c%c%.*s", f->kind, SPAN_ARG(span_first(f->subject, MOST_SUBJECT_BYTES)),
               0, SPAN_ARG(f->page), 0, f->fault, SPAN_ARG(f->link));
    sorter_add(all, buf_span(&record));
    buf_free(&record);
}

static site_finding read_finding(span record)
{
    site_finding f = {(finding_kind)record.ptr[0]};
    record = span_after(record, 1);
    f.subject = span_cut(&record, '\0');
    f.page = span_cut(&record, '\0');
    f.fault = (fault)record.ptr[0];
    f.link = record.len > 1 ? span_after(record, 1) : f.subject;
    return f;
}

typedef struct {
    view *view;
    const json_t *elsewhere;
    size_t most;
    buf first, last_page; /* The record that began the group. */
    json_t *pages;
    int64_t count;
} group;

static json_t *describe_link(const group *g, const site_finding *f)
{
    target t = {0};
    view_step(g->view);
    if (f->fault)
        buf_add_text(&t.why, fault_texts[f->fault]);
    else
        target_find(g->view, g->elsewhere, f->link, &t);
    json_t *item =
        json_pack("{so so so so sO? sO sI}", "url", json_text(f->subject), "status",
                  t.status ? json_integer(t.status) : json_null(), "why", json_text(buf_span(&t.why)),
                  "linked_as", json_text(f->link), "found_on", json_array_get(g->pages, 0), "linked_from",
                  g->pages, "pages", (json_int_t)g->count);
    target_free(&t);
    return item;
}

static json_t *describe(const group *g, const site_finding *f)
{
    if (f->kind == FOUND_SHARED_TITLE)
        return json_pack("{so sO sI}", "title", json_text(f->subject), "urls", g->pages, "pages",
                         (json_int_t)g->count);
    return f->kind < FOUND_SHARED_TITLE ? describe_link(g, f)
                                        : json_pack("{so}", "url", json_text(f->subject));
}

static void end_group(group *g, json_t *report)
{
    site_finding f = read_finding(buf_span(&g->first));
    json_t *section = json_object_get(report, section_names[f.kind]),
           *items = json_object_get(section, "items");
    if (f.kind != FOUND_SHARED_TITLE || g->count > 1) {
        json_put_int(section, "count", json_get_int(section, "count") + 1);
        if (json_array_size(items) < g->most)
            json_array_append_new(items, describe(g, &f));
    }
    json_decref(g->pages);
    g->first.len = 0;
}

static void add_to_group(group *g, span record, const site_finding *f)
{
    if (!g->first.len) {
        buf_add(&g->first, record);
        g->pages = json_array();
        g->count = 0;
        g->last_page.len = 0;
    }
    if (span_equal(f->page, buf_span(&g->last_page)))
        return;
    buf_set(&g->last_page, f->page);
    if (g->count++ < MOST_LISTED_PAGES || g->most == UNLIMITED)
        json_array_append_new(g->pages, json_text(f->page));
}

void findings_list(sorter *all, view *v, const json_t *elsewhere, size_t most, json_t *report)
{
    group g = {v, elsewhere, most};
    for (finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        json_put(report, section_names[kind], json_pack("{sis[]}", "count", 0, "items"));
    for (span record; sorter_next(all, &record);) {
        site_finding f = read_finding(record);
        if (g.first.len && !span_starts(buf_span(&g.first), span_first(record, f.subject.len + 2)))
            end_group(&g, report);
        add_to_group(&g, record, &f);
    }
    if (g.first.len)
        end_group(&g, report);
    buf_free(&g.first);
    buf_free(&g.last_page);
}
