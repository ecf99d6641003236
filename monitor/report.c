#include "monitor/report.h"

#include "base/file.h"
#include "base/sorter.h"
#include "frontier/stored_page.h"
#include "monitor/link_survey.h"
#include "storage/lookup.h"

#define SLOW_FETCH SECOND
#define LARGE_PAGE MIB
#define LONGEST_CHAIN (MOST_REDIRECTS + 2) /* In URLs: the first, and the one that is skipped. */
#define SHOWN_COPIES 5
#define SORT_BYTES (8 * MIB)

typedef struct {
    int64_t count;
    json_t *items;
} section;

typedef struct {
    view *view;
    const report_plan *plan;
    size_t most;
    section redirects, duplicates, slow, large, good_seeds;
    sorter *copies; /* The original's number, then the copy's. */
    sorter *findings;
    link_survey *links;
    coder *coder;
    buf text, body;
} survey;

/* Keeps the items with the greatest value of a member. */
static bool has_place_for(const survey *s, section *list, const char *member, double value)
{
    list->count++;
    size_t size = json_array_size(list->items);
    return s->most &&
           (size < s->most || json_get_real(json_array_get(list->items, size - 1), member) < value);
}

static void insert_ranked(const survey *s, section *list, const char *member, json_t *item)
{
    size_t at = 0;
    for (size_t end = json_array_size(list->items); at < end;) {
        size_t middle = (at + end) / 2;
        if (json_get_real(json_array_get(list->items, middle), member) < json_get_real(item, member))
            end = middle;
        else
            at = middle + 1;
    }
    json_array_insert_new(list->items, at, item);
    json_array_remove(list->items, s->most);
}

/* A chain is listed once, from the redirect that nothing redirected to. */
static void note_chain(survey *s, const fetch_record *first)
{
    json_t *urls = json_pack("[o]", json_text(first->url));
    fetch_record step = *first;
    url_record next;
    while (step.location.len && json_array_size(urls) < LONGEST_CHAIN) {
        json_array_append_new(urls, json_text(step.location));
        url_record_find(s->view->txn, step.location, &next);
        if (span_equal(step.location, first->url) || !fetch_record_get(s->view->txn, next.current, &step))
            break;
    }
    int64_t hops = (int64_t)json_array_size(urls) - 1;
    if (has_place_for(s, &s->redirects, "hops", (double)hops))
        insert_ranked(s, &s->redirects, "hops",
                      json_pack("{sI sO so}", "hops", (json_int_t)hops, "urls", urls, "found_on",
                                json_text_or_null(discovery_source(s->view->txn, &first->discovery))));
    json_decref(urls);
}

static void note_page(survey *s, uint64_t number, const fetch_record *r)
{
    double seconds = (double)r->took / (double)SECOND;
    if (r->took >= SLOW_FETCH && has_place_for(s, &s->slow, "seconds", seconds))
        insert_ranked(s, &s->slow, "seconds",
                      json_pack("{so sf}", "url", json_text(r->url), "seconds", seconds));
    if (r->size >= LARGE_PAGE && has_place_for(s, &s->large, "size", (double)r->size))
        insert_ranked(s, &s->large, "size",
                      json_pack("{so sI}", "url", json_text(r->url), "size", (json_int_t)r->size));
    if ((r->discovery.flags & (FOUND_AS_SEED | FOUND_MOVED)) && (size_t)s->good_seeds.count++ < s->most) {
        fetch_record seed = *r;
        fetch_record step;
        for (int i = 0; i < LONGEST_CHAIN && !(seed.discovery.flags & FOUND_AS_SEED) &&
                        view_step_back(s->view, &seed.discovery, &step);
             i++)
            seed = step;
        json_array_append_new(s->good_seeds.items,
                              json_pack("{so so}", "url", json_text(seed.url.len ? seed.url : r->url), "page",
                                        json_text(r->url)));
    }
    if (r->duplicate_of) {
        s->text.len = 0;
        wire_put_fixed(&s->text, r->duplicate_of, 8);
        wire_put_fixed(&s->text, number, 8);
        sorter_add(s->copies, buf_span(&s->text));
    }
}

/* What no page that is read here links to: a seed, a sitemap, or what a script has asked for. */
static void note_unlinked(survey *s, const fetch_record *r)
{
    target t = {0};
    bool is_seed = r->discovery.flags & FOUND_AS_SEED;
    target_find(s->view, s->plan->elsewhere, r->url, &t);
    if (t.standing == TARGET_BROKEN)
        findings_add(s->findings,
                     &(site_finding){FOUND_BROKEN, buf_span(&t.url),
                                     is_seed ? SPAN("") : discovery_source(s->view->txn, &r->discovery),
                                     r->url});
    target_free(&t);
}

static void survey_fetch(survey *s, uint64_t number, const fetch_record *r)
{
    url_record now;
    if (!url_record_find(s->view->txn, r->url, &now) || url_record_shown(&now) != number)
        return;
    if ((r->discovery.flags & (FOUND_AS_SEED | FOUND_AS_SITEMAP | FOUND_AS_PART)) && !r->discovery.hops)
        note_unlinked(s, r);
    if (r->location.len && !r->failure && !r->discovery.hops && !view_is_circle(s->view, &now))
        note_chain(s, r);
    else if (fetch_is_page(r) && !r->failure)
        note_page(s, number, r);
    document doc;
    if (!s->plan->pages && link_survey_wants(r) &&
        stored_page_load(s->view->txn, s->coder, r, &s->body, &doc))
        link_survey_add(s->links, number, r, &doc);
}

static void survey_entry(survey *s, const entry *e)
{
    const fetch_record *r = &e->record;
    document doc = {.headers = r->response,
                    .media_type = r->media_type,
                    .is_sitemap = r->discovery.flags & FOUND_AS_SITEMAP,
                    .robots_token = "",
                    .is_rendered = r->rendered.size};
    char codings[32];
    url_record now;
    fetch_record gathered;
    span_store(doc.is_rendered ? SPAN("zstd") : e->codings, codings, sizeof codings);
    if (!link_survey_wants(r) || !url_view(r->url, &doc.url) ||
        !body_unpack(s->coder, doc.is_rendered ? e->rendered : e->stored, codings, fetch_content(r),
                     &s->body))
        return;
    doc.body = buf_span(&s->body);
    if (url_record_find(s->view->txn, r->url, &now) &&
        fetch_record_get(s->view->txn, now.current, &gathered) && gathered.fetched_at == r->fetched_at)
        link_survey_add(s->links, now.current, &gathered, &doc);
}

static bool survey_source(survey *s, source *pages, error *err)
{
    buf batch = {0};
    entry e;
    bool ok;
    while ((ok = pages->next(pages, &batch, err)) && batch.len)
        for (wire in = {buf_span(&batch), false}; wire_more(&in) && entry_decode(&in, &e);)
            survey_entry(s, &e);
    buf_free(&batch);
    return ok;
}

/* A seed whose site cannot be reached has no fetch. */
static void survey_unreached_seeds(survey *s)
{
    json_t *seeds = s->plan->seeds_without_page, *seed;
    size_t i;
    json_array_foreach (json_object_get(seeds, "items"), i, seed)
        note_unlinked(
            s, &(fetch_record){json_span(json_object_get(seed, "url")), .discovery.flags = FOUND_AS_SEED});
}

static json_t *url_of(survey *s, uint64_t number)
{
    fetch_record r;
    fetch_record_get(s->view->txn, number, &r);
    return json_text(r.url);
}

static void group_copies(survey *s)
{
    span pair;
    for (bool more = sorter_next(s->copies, &pair); more;) {
        uint64_t original = wire_fixed_at(pair, 0, 8);
        view_step(s->view);
        json_t *urls = json_array();
        int64_t count = 0;
        for (; more && wire_fixed_at(pair, 0, 8) == original; more = sorter_next(s->copies, &pair))
            if (++count <= SHOWN_COPIES)
                json_array_append_new(urls, url_of(s, wire_fixed_at(pair, 8, 8)));
        if (has_place_for(s, &s->duplicates, "copies", (double)count))
            insert_ranked(s, &s->duplicates, "copies",
                          json_pack("{so sI sO}", "url", url_of(s, original), "copies", (json_int_t)count,
                                    "urls", urls));
        json_decref(urls);
    }
}

static void survey_log(survey *s)
{
    fetch_record r;
    for (uint64_t number = 1, last = txn_last_number(s->view->txn, TABLE_LOG); number <= last; number++) {
        view_step(s->view);
        if (fetch_record_get(s->view->txn, number, &r))
            survey_fetch(s, number, &r);
    }
}

json_t *report_make(view *v, const report_plan *plan, error *err)
{
    survey s = {v,
                plan,
                plan->most,
                .copies = sorter_new(SORT_BYTES, temporary_files_folder()),
                .findings = sorter_new(SORT_BYTES, temporary_files_folder()),
                .coder = coder_new()};
    const struct {
        const char *name;
        section *list;
    } sections[] = {{"redirects", &s.redirects},
                    {"duplicates", &s.duplicates},
                    {"slow", &s.slow},
                    {"large", &s.large},
                    {"seeds_with_page", &s.good_seeds}};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        sections[i].list->items = json_array();
    s.links = link_survey_new(v, plan->elsewhere, s.findings);
    survey_log(&s);
    survey_unreached_seeds(&s);
    group_copies(&s);
    bool ok = !plan->pages || survey_source(&s, plan->pages, err);
    ok = link_survey_end(s.links, err) && ok;
    json_t *report = json_object();
    findings_list(s.findings, v, plan->elsewhere, plan->most, report);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        json_put(report, sections[i].name,
                 json_pack("{sIso}", "count", (json_int_t)sections[i].list->count, "items",
                           sections[i].list->items));
    json_object_set(report, "seeds_without_page", plan->seeds_without_page);
    ok = ok && sorter_check(s.copies, err) && sorter_check(s.findings, err);
    sorter_free(s.copies);
    sorter_free(s.findings);
    coder_free(s.coder);
    buf_free(&s.text);
    buf_free(&s.body);
    if (!ok)
        json_decref(report);
    return ok ? report : NULL;
}
