#include "monitor/explain.h"

#include "dedup/keys.h"
#include "monitor/hosts.h"
#include "robots/robots.h"
#include "storage/piles.h"
#include "url/host.h"

#define LISTED_VISITS 10
#define LISTED_STEPS 20

void explain_fetch(const fetch_record *fetch, buf *out)
{
    if (fetch->failure && fetch->failure != FAILURE_STATUS)
        buf_add_text(out, failure_help(fetch->failure));
    else
        buf_printf(out, "the server answered %d", fetch->status);
    if (fetch->location.len)
        buf_printf(out, ", %s %.*s",
                   status_is_success(fetch->status) ? "and a script moves on to" : "a redirect to",
                   SPAN_ARG(fetch->location));
    if (fetch->detail.len)
        buf_printf(out, ": %.*s", SPAN_ARG(fetch->detail));
}

static void explain_queued(view *v, const url *u, const url_record *record, buf *out)
{
    host_record h;
    queue_entry entry = {0};
    host_id id = host_id_of(u->host);
    host_record_get(v->txn, id, &h);
    queue_entry_get(v->txn, queue_key_make(id, record->origin, record->position), &entry);
    const origin_record *o = record->origin < host_origin_count(&h) ? host_origin(&h, record->origin) : NULL;
    const char *block = settings_block_of(v->settings, host_site(u->host), u->text);
    if (block) {
        buf_printf(out, "it is blocked (%s), and will be skipped", block);
    } else if (o && (o->flags & ORIGIN_PARKED)) {
        buf_add_text(out, "its site is parked: ");
        origin_add_trouble(o, out);
    } else if (o && settings_for_host(v->settings, span_of(h.name)).paused) {
        buf_add_text(out, "its host is paused (see tiptoe resume)");
    } else if (!o || h.due.lane != LANE_PARKED || !host_add_obstacle(v, &h, out)) {
        if (view_spent_budget(v))
            buf_printf(out, "the crawl has reached --%s", view_spent_budget(v));
        else
            buf_add_text(out, v->settings->paused ? "the crawl is paused (see tiptoe resume)"
                              : v->is_running     ? "it is waiting for its turn"
                                                  : "it is waiting for tiptoe crawl to run");
    }
    if (entry.attempts)
        buf_printf(out, ". It has been tried %u times", entry.attempts);
    host_record_free(&h);
}

static bool find_in_pile(view *v, const url *u, pile_entry *out)
{
    url_key key = url_key_of(u);
    return pile_find(v->txn, &key, out);
}

static void explain_unrecorded(view *v, const url *u, buf *out)
{
    pile_entry piled;
    if (!view_owns(v, host_id_of(u->host))) {
        buf_add_text(out, "another node holds its host (see --cluster)");
    } else if (!find_in_pile(v, u, &piled)) {
        buf_add_text(out, "no seed names it, and no page that was fetched links to it");
        buf_add_text(out,
                     v->settings->assets ? "" : " (images, styles and scripts count only with --assets)");
    } else if (piled.skipped) {
        buf_add_text(out, skip_help(piled.skipped));
    } else {
        buf_add_text(out, "it has been found, and enters its host's queue with the next batch of links");
    }
}

void explain_briefly(view *v, span url_text, const url_record *record, buf *out)
{
    url u;
    skip_entry skipped;
    fetch_record fetch;
    if (record->state == URL_QUEUED && url_view(url_text, &u)) {
        explain_queued(v, &u, record, out);
    } else if (record->state == URL_SKIPPED && skip_entry_get(v->txn, record, &skipped)) {
        buf_add_text(out, skip_help(skipped.reason));
        if (skipped.detail.len)
            buf_printf(out, ": %.*s", SPAN_ARG(skipped.detail));
    } else if (record->state == URL_ELSEWHERE) {
        buf_add_text(out, "it has been passed to the node that holds its host (see --cluster)");
    } else if (fetch_record_get(v->txn, record->latest, &fetch)) {
        explain_fetch(&fetch, out);
        buf_add_text(out, view_is_circle(v, record) ? "; " CIRCLE_OF_REDIRECTS : "");
    } else if (record->state) {
        buf_add_text(out, "its record is damaged (see tiptoe verify)");
    } else if (url_view(url_text, &u)) {
        explain_unrecorded(v, &u, out);
    }
}

static json_t *describe_fetch(view *v, const fetch_record *fetch)
{
    json_t *row = json_object();
    fetch_record original;
    json_put_int(row, "visit", fetch->visit);
    json_put(row, "fetched_at", json_time_or_null(fetch->fetched_at));
    json_put(row, "has_body",
             json_boolean(fetch->has_body && !fetch->failure && !(fetch->marks & MARK_DROPPED)));
    json_put(row, "status", fetch->status ? json_integer(fetch->status) : json_null());
    json_put(row, "error", json_text_or_null(span_of(failure_name(fetch->failure))));
    json_put(row, "content_type", json_text_or_null(fetch->media_type));
    json_put_int(row, "size", (int64_t)fetch->size);
    json_put(row, "seconds", json_seconds(fetch->took));
    json_put(row, "address", json_text_or_null(fetch->address));
    json_put(row, "protocol", json_text_or_null(fetch->protocol));
    json_put(row, "redirect", json_text_or_null(fetch->location));
    json_t *notes = json_read(fetch->render_notes);
    json_put(row, "render", notes ? notes : json_null());
    json_put(row, "shell", json_boolean(fetch->marks & MARK_SHELL));
    json_put(row, "duplicate_of",
             json_text_or_null(fetch_record_get(v->txn, fetch->duplicate_of, &original) ? original.url
                                                                                        : SPAN("")));
    return row;
}

static json_t *list_visits(view *v, uint64_t number)
{
    json_t *visits = json_array();
    for (fetch_record fetch;
         json_array_size(visits) < LISTED_VISITS && fetch_record_get(v->txn, number, &fetch);
         number = fetch.previous)
        json_array_append_new(visits, describe_fetch(v, &fetch));
    return visits;
}

/* From the page that links to it, back towards a seed. */
static json_t *list_path(view *v, discovery l)
{
    json_t *path = json_array();
    fetch_record step;
    for (; json_array_size(path) < LISTED_STEPS && fetch_record_get(v->txn, l.via, &step); l = step.discovery)
        json_array_append_new(path, json_text(step.url));
    if (l.via_url.len)
        json_array_append_new(path, json_text(l.via_url));
    return path;
}

static json_t *describe_robots(view *v, const url *u)
{
    host_record h;
    host_id id = host_id_of(u->host);
    host_record_get(v->txn, id, &h);
    uint32_t origin = origin_of_url(&h, u);
    json_t *row = json_null();
    if (origin != NO_ORIGIN && host_origin(&h, origin)->robots_at) {
        robots *rules = robots_parse(robots_file_get(v->txn, id, origin), v->settings->token);
        robots_verdict verdict = robots_check(rules, url_request_target(u));
        row = json_pack("{sbsoso}", "allowed", verdict.allowed, "line",
                        verdict.line ? json_integer(verdict.line) : json_null(), "rule",
                        json_text_or_null(verdict.rule));
        robots_free(rules);
    }
    host_record_free(&h);
    return row;
}

/* The usual slips: the other scheme, the www twin, a final slash. */
static json_t *list_lookalikes(view *v, const url *u)
{
    json_t *list = json_array();
    buf text = {0};
    span site = host_site(u->host), port = span_between(span_end(u->host), span_end(u->origin));
    span bare_path = span_first(u->path, u->path.len - span_ends(u->path, "/"));
    for (int form = 0; form < 8; form++, text.len = 0) {
        url other;
        buf_printf(&text, "%s://%s%.*s%.*s%.*s%s%.*s", form & 1 ? "http" : "https", form & 2 ? "www." : "",
                   SPAN_ARG(site), SPAN_ARG(port), SPAN_ARG(bare_path), form & 4 ? "/" : "",
                   SPAN_ARG(u->query));
        if (!url_view(buf_span(&text), &other))
            continue;
        url_key key = url_key_of(&other);
        if (txn_get(v->txn, TABLE_URLS, url_key_span(&key), NULL))
            json_array_append_new(list, json_text(other.text));
    }
    buf_free(&text);
    return list;
}

static bool describe_piled(view *v, const url *u, json_t *out)
{
    pile_entry piled;
    if (!find_in_pile(v, u, &piled))
        return false;
    json_put_text(out, "state", url_state_name(piled.skipped ? URL_SKIPPED : URL_QUEUED));
    if (piled.skipped)
        json_put_text(out, "reason", skip_name(piled.skipped));
    json_object_update_new(out,
                           json_pack("{sisisbsos[]}", "visit", 0, "depth", (int)piled.discovery.depth, "seed",
                                     false, "found_on", list_path(v, piled.discovery), "visits"));
    return true;
}

static void describe_known(view *v, const url *u, const url_record *record, json_t *out)
{
    url_key key = url_key_of(u);
    buf text = {0};
    discovery l = {0};
    skip_entry skipped;
    if (record->state != URL_ELSEWHERE && view_read_url(v, &key, record, &text, &l) &&
        !span_starts(u->text, buf_span(&text)))
        json_put(out, "known_as", json_text(buf_span(&text)));
    if (record->state == URL_SKIPPED && skip_entry_get(v->txn, record, &skipped))
        json_put_text(out, "reason", skip_name(skipped.reason));
    fetch_record shown;
    json_put(out, "stored_here",
             json_boolean(fetch_record_get(v->txn, url_record_shown(record), &shown) &&
                          !(shown.marks & MARK_ELSEWHERE)));
    json_put_int(out, "visit", record->visit);
    json_put(out, "checked_at", view_time(v, record->checked_at * SECOND));
    json_put(out, "next_visit",
             view_time(v, record->revisit_at ? MAX(record->revisit_at * SECOND, v->now) : 0));
    json_put_int(out, "depth", record->depth);
    json_put(out, "seed", json_boolean(record->flags & FOUND_AS_SEED));
    json_put(out, "found_on", list_path(v, l));
    json_put(out, "visits", list_visits(v, record->latest));
    buf_free(&text);
}

json_t *explain_url(view *v, span typed, error *err)
{
    buf text = {0}, why = {0};
    url_record record;
    url u;
    json_t *out = NULL;
    if (view_find_url(v, typed, &text, &record, err) && url_view(buf_span(&text), &u)) {
        out = json_object();
        explain_briefly(v, u.text, &record, &why);
        json_put(out, "url", json_text(u.text));
        json_put_text(out, "state", url_state_name(record.state));
        json_put(out, "why", json_text(buf_span(&why)));
        if (record.state)
            describe_known(v, &u, &record, out);
        else if (!describe_piled(v, &u, out))
            json_put(out, "similar", list_lookalikes(v, &u));
        json_put(out, "robots", describe_robots(v, &u));
        if (!view_owns(v, host_id_of(u.host)))
            json_put(out, "held_here", json_false());
    }
    buf_free(&text);
    buf_free(&why);
    return out;
}
