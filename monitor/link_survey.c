#include "monitor/link_survey.h"

#include "base/file.h"
#include "frontier/rules.h"
#include "parser/anchors.h"
#include "parser/content_types.h"

#define SORT_BYTES (16 * MIB)
#define REMEMBERED_TARGETS 16384

/* What is known of a fetch, by its number. */
enum { IS_LINKED = 1, IS_IN_SITEMAP = 2 };
/* A record about anchors is a fetch's number and one of these. */
enum { HAS_ANCHORS, MAY_MAKE_ANCHORS, IS_WANTED };

struct link_survey {
    view *view;
    const json_t *elsewhere;
    sorter *findings, *anchors;
    name_cache names;
    target target;
    facts facts;
    buf marks, record;

    uint64_t number; /* Of the page that is being read. */
    span page;
    bool is_sitemap;

    /* Most links are a site's menus, and lead somewhere sound. */
    struct {
        uint64_t hash, number;
    } sound[REMEMBERED_TARGETS];
};

link_survey *link_survey_new(view *v, const json_t *elsewhere, sorter *findings)
{
    link_survey *s = mem_zeroed(sizeof *s);
    s->view = v;
    s->elsewhere = elsewhere;
    s->findings = findings;
    s->anchors = sorter_new(SORT_BYTES, temporary_files_folder());
    buf_add_zeros(&s->marks, txn_last_number(v->txn, TABLE_LOG) + 1);
    return s;
}

bool link_survey_wants(const fetch_record *r)
{
    const content_type *type = content_type_of(
        &(document){.media_type = r->media_type, .is_sitemap = r->discovery.flags & FOUND_AS_SITEMAP});
    return r->has_body && status_is_success(r->status) && !r->location.len && type->find_links &&
           !(r->discovery.flags & FOUND_AS_PART);
}

/* Gives the number of the fetch that a sound link comes to, or 0. */
static uint64_t follow(link_survey *s, span link)
{
    uint64_t hash = hash_of(link, 0);
    size_t at = hash % REMEMBERED_TARGETS;
    if (s->sound[at].hash == hash)
        return s->sound[at].number;
    target *t = &s->target;
    target_find(s->view, s->elsewhere, link, t);
    if (t->standing >= TARGET_BROKEN) {
        findings_add(s->findings,
                     &(site_finding){t->standing == TARGET_BROKEN ? FOUND_BROKEN : FOUND_UNCHECKED,
                                     buf_span(&t->url), s->page, link});
        return 0;
    }
    s->sound[at].hash = hash;
    return s->sound[at].number = t->number;
}

static void begin_anchor_record(link_survey *s, uint64_t number, char kind)
{
    s->record.len = 0;
    wire_put_fixed(&s->record, number, 8);
    buf_add_char(&s->record, kind);
}

static void on_link(void *context, const found_link *link)
{
    link_survey *s = context;
    uint64_t number = follow(s, link->url);
    if (number && number != s->number && number < s->marks.len)
        s->marks.ptr[number] |= s->is_sitemap ? IS_IN_SITEMAP : IS_LINKED;
    span anchor = anchor_of_fragment(link->fragment);
    if (!number || !anchor.len || (link->flags & LINK_ASSET))
        return;
    begin_anchor_record(s, number, IS_WANTED);
    wire_put_span(&s->record, anchor);
    wire_put_span(&s->record, link->url);
    wire_put_span(&s->record, s->page);
    sorter_add(s->anchors, buf_span(&s->record));
}

static void on_odd_link(void *context, span reference, url_result why)
{
    link_survey *s = context;
    if (why == URL_INVALID || has_mistyped_scheme(reference))
        findings_add(s->findings, &(site_finding){FOUND_BROKEN, span_trim(reference), s->page,
                                                  .fault = why == URL_INVALID ? FAULT_NO_URL : FAULT_SCHEME});
}

static void note_facts(link_survey *s, const fetch_record *r, const document *doc)
{
    document_facts(doc, &s->facts);
    span canonical = buf_span(&s->facts.canonical), title = buf_span(&s->facts.title);
    target_find(s->view, s->elsewhere, canonical, &s->target);
    if (s->target.standing == TARGET_BROKEN)
        findings_add(s->findings,
                     &(site_finding){FOUND_BAD_CANONICAL, buf_span(&s->target.url), s->page, canonical});
    /* A copy, or a page that names another as the real one, has that one's title by right. */
    bool stands_for_itself =
        !r->duplicate_of && (s->target.standing != TARGET_SOUND || s->target.number == s->number);
    if (stands_for_itself && (title.len || fetch_scripting(r) != SCRIPTS_WANTED))
        findings_add(s->findings, title.len ? &(site_finding){FOUND_SHARED_TITLE, title, s->page}
                                            : &(site_finding){FOUND_NO_TITLE, s->page});
}

static bool is_probe(link_survey *s, const url *u)
{
    url_record now;
    frontier_env env = {s->view->txn, s->view->settings, .names = &s->names};
    url_key key = env_key(&env, u);
    return env.settings->checks && url_record_get(env.txn, &key, &now) &&
           rules_only_probe(&env, u, &(discovery){now.flags, now.depth});
}

void link_survey_add(link_survey *s, uint64_t number, const fetch_record *r, const document *doc)
{
    bool is_outside = is_probe(s, &doc->url);
    s->number = number;
    s->page = r->url;
    s->is_sitemap = doc->is_sitemap;
    if (document_is_html(doc)) {
        bool has_scripts = fetch_scripting(r) == SCRIPTS_WANTED ||
                           (is_outside && span_search(doc->body, "<script") < doc->body.len);
        begin_anchor_record(s, number, has_scripts ? MAY_MAKE_ANCHORS : HAS_ANCHORS);
        anchors_find(doc, &s->record);
        sorter_add(s->anchors, buf_span(&s->record));
    }
    if (is_outside)
        return;
    links_find(doc, &(link_sink){on_link, s, .wants_assets = true, .wants_all = true, .on_odd = on_odd_link,
                                 .wants_anchors = true});
    if (document_is_html(doc) && fetch_is_page(r))
        note_facts(s, r, doc);
}

static void note_missing_anchor(link_survey *s, wire in, span known)
{
    span anchor = wire_get_span(&in), link = wire_get_span(&in), page = wire_get_span(&in);
    bool is_sure = known.ptr[8] == HAS_ANCHORS;
    if (anchors_have(span_after(known, 9), anchor))
        return;
    buf whole = {0};
    buf_printf(&whole, "%.*s#%.*s", SPAN_ARG(link), SPAN_ARG(anchor));
    findings_add(s->findings,
                 &(site_finding){is_sure ? FOUND_BROKEN : FOUND_UNCHECKED, buf_span(&whole), page,
                                 .fault = is_sure ? FAULT_NO_ANCHOR : FAULT_ANCHOR_UNKNOWN});
    buf_free(&whole);
}

/* A page's own anchors sort just before those that are wanted of it. */
static void match_anchors(link_survey *s)
{
    buf *known = &s->record;
    known->len = 0;
    for (span record; sorter_next(s->anchors, &record);)
        if (record.ptr[8] != IS_WANTED)
            buf_set(known, record);
        else if (span_starts(buf_span(known), span_first(record, 8)))
            note_missing_anchor(s, (wire){span_after(record, 9), false}, buf_span(known));
}

bool link_survey_end(link_survey *s, error *err)
{
    match_anchors(s);
    fetch_record r;
    for (uint64_t number = 1; number < s->marks.len; number++)
        if (s->marks.ptr[number] == IS_IN_SITEMAP && fetch_record_get(s->view->txn, number, &r) &&
            fetch_is_page(&r) && !(r.discovery.flags & (FOUND_AS_SEED | FOUND_MOVED)))
            findings_add(s->findings, &(site_finding){FOUND_ONLY_IN_SITEMAP, r.url});
    bool ok = sorter_check(s->anchors, err);
    sorter_free(s->anchors);
    target_free(&s->target);
    facts_free(&s->facts);
    buf_free(&s->names.name);
    buf_free(&s->marks);
    buf_free(&s->record);
    free(s);
    return ok;
}
