#include "monitor/report.h"

#include "base/file.h"
#include "base/log.h"
#include "base/sorter.h"
#include "dedup/keys.h"
#include "monitor/explain.h"
#include "monitor/print.h"
#include "monitor/seeds.h"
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
    size_t most;
    section broken, redirects, duplicates, slow, large, good_seeds;
    sorter *copies; /* The original's number, then the copy's. */
    buf text;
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
    size_t at = json_array_size(list->items);
    while (at && json_get_real(json_array_get(list->items, at - 1), member) < json_get_real(item, member))
        at--;
    json_array_insert_new(list->items, at, item);
    json_array_remove(list->items, s->most);
}

static void note_broken(survey *s, span url_text, const discovery *l, int status)
{
    if ((size_t)s->broken.count++ >= s->most)
        return;
    /* The page to mend is the one whose link began the redirects. */
    discovery first = *l;
    span link = url_text;
    fetch_record step;
    for (int i = 0;
         i < LONGEST_CHAIN && first.hops && view_step_back(s->view, &first, &step) && step.location.len;
         i++) {
        first = step.discovery;
        link = step.url;
    }
    json_array_append_new(s->broken.items,
                          json_pack("{so so so so so}", "url", json_text(url_text), "status",
                                    status ? json_integer(status) : json_null(), "why",
                                    json_text(buf_span(&s->text)), "linked_as", json_text(link), "found_on",
                                    json_text_or_null(discovery_source(s->view->txn, &first))));
}

/* A chain is listed once, from the redirect that nothing redirected to. */
static void note_chain(survey *s, const fetch_record *first)
{
    json_t *urls = json_pack("[o]", json_text(first->url));
    fetch_record step = *first;
    url u;
    url_record next;
    while (step.location.len && json_array_size(urls) < LONGEST_CHAIN && url_view(step.location, &u)) {
        json_array_append_new(urls, json_text(step.location));
        url_key key = url_key_of(&u);
        url_record_get(s->view->txn, &key, &next);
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

static void survey_fetch(survey *s, uint64_t number, const fetch_record *r)
{
    bool is_broken =
        r->failure ? r->failure != FAILURE_TOO_LARGE && r->failure != FAILURE_DAMAGED : r->status >= 400;
    bool matters = is_broken || r->location.len || r->duplicate_of || r->took >= SLOW_FETCH ||
                   r->size >= LARGE_PAGE || (r->discovery.flags & (FOUND_AS_SEED | FOUND_MOVED));
    url u;
    url_record now;
    if (!matters || !url_view(r->url, &u))
        return;
    url_key key = url_key_of(&u);
    if (!url_record_get(s->view->txn, &key, &now) || url_record_shown(&now) != number)
        return;
    s->text.len = 0;
    bool is_circle = r->location.len && !r->discovery.hops && view_is_circle(s->view, &now);
    if (is_circle)
        buf_add_text(&s->text, CIRCLE_OF_REDIRECTS);
    else
        explain_fetch(r, &s->text);
    if (is_broken || is_circle)
        note_broken(s, r->url, &r->discovery, r->status);
    else if (r->location.len && !r->discovery.hops)
        note_chain(s, r);
    else if (fetch_is_page(r))
        note_page(s, number, r);
}

/* A link to a site that cannot be reached is broken too, though its URL is only parked. */
static void survey_unreached(survey *s, host_id id)
{
    host_record h;
    buf target = {0};
    host_record_get(s->view->txn, id, &h);
    for (uint32_t i = 0; i < host_origin_count(&h); i++) {
        const origin_record *o = host_origin(&h, i);
        if (!(o->flags & ORIGIN_PARKED) || !failure_is_unreached(o->trouble) || o->trouble == FAILURE_PRIVATE)
            continue;
        int64_t total = s->broken.count + (int64_t)o->queued;
        queue_entry entry;
        buf_set(&s->text, span_of(failure_help(o->trouble)));
        for (scan queue = queue_scan(id, i, 0); (size_t)s->broken.count < s->most &&
                                                scan_next(s->view->txn, &queue) &&
                                                queue_entry_decode(queue.value, &entry);) {
            target.len = 0;
            origin_add_text(&h, i, &target);
            buf_add(&target, entry.target);
            note_broken(s, buf_span(&target), &entry.discovery, 0);
        }
        s->broken.count = total;
    }
    buf_free(&target);
    host_record_free(&h);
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

json_t *report_make(view *v, size_t most, report_part part)
{
    survey s = {v, most, .copies = sorter_new(SORT_BYTES, temporary_files_folder())};
    const struct {
        const char *name;
        section *list;
    } sections[] = {{"broken", &s.broken}, {"redirects", &s.redirects}, {"duplicates", &s.duplicates},
                    {"slow", &s.slow},     {"large", &s.large},         {"seeds_with_page", &s.good_seeds}};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        sections[i].list->items = json_array();
    fetch_record r;
    for (uint64_t number = 1, last = txn_last_number(v->txn, TABLE_LOG); part == REPORT_ALL && number <= last;
         number++) {
        view_step(v);
        if (fetch_record_get(v->txn, number, &r))
            survey_fetch(&s, number, &r);
    }
    host_id id;
    for (scan parked = scan_prefix(TABLE_DUE, SPAN("\1")); view_scan(v, &parked);) {
        due_key_split(scan_key(&parked), &id);
        if (view_owns(v, id))
            survey_unreached(&s, id);
    }
    group_copies(&s);
    json_t *report = json_object();
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        json_put(report, sections[i].name,
                 json_pack("{sIso}", "count", (json_int_t)sections[i].list->count, "items",
                           sections[i].list->items));
    json_put(report, "seeds_without_page", seeds_without_page(v, most));
    sorter_free(s.copies);
    buf_free(&s.text);
    return report;
}

void report_add(json_t *report, const json_t *other, size_t most)
{
    const char *name;
    json_t *list;
    json_object_foreach (report, name, list) {
        const json_t *more = json_object_get(other, name);
        json_t *items = json_object_get(list, "items");
        json_put_int(list, "count", json_get_int(list, "count") + json_get_int(more, "count"));
        if (json_object_get(list, "waiting"))
            json_put_int(list, "waiting", json_get_int(list, "waiting") + json_get_int(more, "waiting"));
        json_array_extend(items, json_object_get(more, "items"));
        while (json_array_size(items) > most)
            json_array_remove(items, json_array_size(items) - 1);
    }
}

static void print_broken(const json_t *item, buf *out)
{
    terminal_line(out, "  %s: %s", json_get_text(item, "url"), json_get_text(item, "why"));
    if (*json_get_text(item, "found_on"))
        terminal_line(out, "    on %s", json_get_text(item, "found_on"));
    if (strcmp(json_get_text(item, "linked_as"), json_get_text(item, "url")) != 0)
        terminal_line(out, "    as %s", json_get_text(item, "linked_as"));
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

void print_report(const json_t *report, buf *out)
{
    static const struct {
        const char *name, *heading;
        void (*print)(const json_t *, buf *);
    } sections[] = {{"broken", "Broken links", print_broken},
                    {"redirects", "Redirect chains", print_urls},
                    {"duplicates", "Groups of duplicates", print_urls},
                    {"slow", "Pages that took a second or more", print_measure},
                    {"large", "Pages of 1 MiB or more", print_measure},
                    {"seeds_with_page", "Seeds that gave a page", print_seed},
                    {"seeds_without_page", "Seeds that gave no page", print_seed}};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        size_t at;
        json_t *list = json_object_get(report, sections[i].name), *items = json_object_get(list, "items"),
               *item;
        terminal_line(out, "%s: %s", sections[i].heading, format_count(json_get_int(list, "count")).text);
        json_array_foreach (items, at, item)
            sections[i].print(item, out);
        if (json_get_int(list, "count") > (long long)json_array_size(items))
            terminal_line(out, "  and more (see --limit)");
    }
}
