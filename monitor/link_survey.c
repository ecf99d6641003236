#include "monitor/link_survey.h"

#include "base/file.h"
#include "frontier/rules.h"
#include "monitor/script_names.h"
#include "parser/anchors.h"
#include "parser/content_types.h"
#include "parser/html_links.h"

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
    buf marks, record, text;

    uint64_t number; /* Of the page that is being read. */
    span page;
    bool is_sitemap;
    bool is_inert; /* The link that is being read stands in a template. */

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

/* A template's link may be a placeholder, so it is never called broken. */
static void add_finding(link_survey *s, site_finding f, bool is_inert)
{
    if (is_inert && f.kind == FOUND_BROKEN) {
        f.kind = FOUND_UNCHECKED;
        f.fault = FAULT_IN_TEMPLATE;
    }
    findings_add(s->findings, &f);
}

/* Gives the number of the fetch that a sound link comes to, or 0. s->target.fragment is then that of its
 * redirects. */
static uint64_t follow(link_survey *s, span link)
{
    uint64_t hash = hash_of(link, 0);
    size_t at = hash % REMEMBERED_TARGETS;
    target *t = &s->target;
    t->fragment.len = 0;
    if (s->sound[at].hash == hash)
        return s->sound[at].number;
    target_find(s->view, s->elsewhere, link, t);
    if (t->standing >= TARGET_BROKEN) {
        add_finding(s,
                    (site_finding){t->standing == TARGET_BROKEN ? FOUND_BROKEN : FOUND_UNCHECKED,
                                   buf_span(&t->url), s->page, link},
                    s->is_inert);
        return 0;
    }
    if (t->fragment.len) /* That is not remembered. */
        return t->number;
    s->sound[at].hash = hash;
    return s->sound[at].number = t->number;
}

static void begin_anchor_record(link_survey *s, uint64_t number, char kind)
{
    s->record.len = 0;
    wire_put_fixed(&s->record, number, 8);
    buf_add_char(&s->record, kind);
}

static void want_anchor(link_survey *s, uint64_t number, const found_link *link)
{
    span of_redirect = buf_span(&s->target.fragment),
         anchor = anchor_of_fragment(of_redirect.len ? span_after(of_redirect, 1) : link->fragment);
    if (!anchor.len)
        return;
    begin_anchor_record(s, number, IS_WANTED);
    wire_put_span(&s->record, anchor);
    wire_put_span(&s->record, of_redirect.len ? buf_span(&s->target.url) : link->url);
    wire_put_span(&s->record, s->page);
    wire_put_span(&s->record, of_redirect.len ? link->url : SPAN(""));
    wire_put(&s->record, s->is_inert);
    sorter_add(s->anchors, buf_span(&s->record));
}

static void on_link(void *context, const found_link *link)
{
    link_survey *s = context;
    uint64_t number = follow(s, link->url);
    if (number && number != s->number && number < s->marks.len)
        s->marks.ptr[number] |= s->is_sitemap ? IS_IN_SITEMAP : IS_LINKED;
    if (number && !(link->flags & LINK_ASSET))
        want_anchor(s, number, link);
}

static void on_odd_link(void *context, span reference, url_result why)
{
    link_survey *s = context;
    if (why == URL_INVALID || has_mistyped_scheme(reference))
        add_finding(s,
                    (site_finding){FOUND_BROKEN, span_trim(reference), s->page,
                                   .fault = why == URL_INVALID ? FAULT_NO_URL : FAULT_SCHEME},
                    s->is_inert);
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

/* The record holds the names in its scripts, and then its own anchors. */
static void note_anchors(link_survey *s, const document *doc, bool may_make_any)
{
    s->text.len = 0;
    if (!may_make_any)
        script_names_find(doc, &s->text);
    begin_anchor_record(s, s->number, may_make_any ? MAY_MAKE_ANCHORS : HAS_ANCHORS);
    wire_put_span(&s->record, buf_span(&s->text));
    anchors_find(doc, &s->record);
    sorter_add(s->anchors, buf_span(&s->record));
}

void link_survey_add(link_survey *s, uint64_t number, const fetch_record *r, const document *doc)
{
    bool is_outside = is_probe(s, &doc->url), is_html = document_is_html(doc);
    s->number = number;
    s->page = r->url;
    s->is_sitemap = doc->is_sitemap;
    if (is_html)
        note_anchors(s, doc,
                     fetch_scripting(r) == SCRIPTS_WANTED ||
                         (is_outside && span_search(doc->body, "<script") < doc->body.len));
    if (is_outside)
        return;
    link_sink sink = {
        on_link, s, .wants_assets = true, .wants_all = true, .on_odd = on_odd_link, .wants_anchors = true};
    if (is_html)
        html_find_links_noting_templates(doc, &sink, &s->is_inert);
    else
        links_find(doc, &sink);
    if (is_html && fetch_is_page(r))
        note_facts(s, r, doc);
}

static void note_missing_anchor(link_survey *s, wire in, span known)
{
    span anchor = wire_get_span(&in), place = wire_get_span(&in), page = wire_get_span(&in),
         redirect = wire_get_span(&in);
    bool is_inert = wire_get(&in);
    wire names = {span_after(known, 9), false};
    span in_scripts = wire_get_span(&names);
    if (anchors_have(names.rest, anchor))
        return;
    bool is_sure = known.ptr[8] == HAS_ANCHORS && !script_names_have(in_scripts, anchor);
    s->text.len = 0;
    buf_printf(&s->text, "%.*s#%.*s", SPAN_ARG(place), SPAN_ARG(anchor));
    add_finding(s,
                (site_finding){is_sure ? FOUND_BROKEN : FOUND_UNCHECKED, buf_span(&s->text), page, redirect,
                               is_sure ? FAULT_NO_ANCHOR : FAULT_ANCHOR_UNKNOWN},
                is_inert);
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
    buf_free(&s->text);
    free(s);
    return ok;
}
