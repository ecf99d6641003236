#include "monitor/targets.h"

#include "dedup/keys.h"
#include "export/redirects.h"
#include "monitor/explain.h"
#include "parser/anchors.h"
#include "storage/lookup.h"

#define MOST_UNFETCHED 20000

/* Those that ask for a login, for a rest, or for something other than a program. */
static bool status_keeps_us_out(int status)
{
    return status == 401 || status == 403 || status == 407 || status == 429 || status == 451 || status > 599;
}

/* A browser may still hand another scheme to some program, or show the body of a reply that names no place.
 */
static standing standing_of_unfollowed_redirect(const fetch_record *r)
{
    span place = headers_get(r->response, "location");
    if (!place.len)
        return r->size ? TARGET_UNCHECKED : TARGET_BROKEN;
    buf parsed = {0};
    bool is_for_program =
        url_parse(place, NULL, NULL, &parsed) == URL_OTHER_SCHEME && !has_mistyped_scheme(place);
    buf_free(&parsed);
    return is_for_program ? TARGET_UNCHECKED : TARGET_BROKEN;
}

static standing standing_of_fetch(const fetch_record *r)
{
    if (failure_is_stand_in(r->failure) || status_keeps_us_out(r->status) || r->failure == FAILURE_DAMAGED)
        return TARGET_UNCHECKED;
    if (r->failure == FAILURE_TOO_LARGE || r->failure == FAILURE_RENDER)
        return r->status >= 400 ? TARGET_BROKEN : TARGET_SOUND;
    if (r->failure || r->status >= 400)
        return TARGET_BROKEN;
    return r->status >= 300 ? standing_of_unfollowed_redirect(r) : TARGET_SOUND;
}

static standing standing_of_skip(const view *v, skip_reason reason)
{
    if (reason == SKIP_TYPE || reason == SKIP_REDIRECTS)
        return reason == SKIP_TYPE ? TARGET_SOUND : TARGET_BROKEN;
    bool is_users_choice = reason == SKIP_EXCLUDED || reason == SKIP_BLOCKED || reason == SKIP_FALLBACK;
    return reason == SKIP_ROBOTS || reason == SKIP_SIGN_OUT || (v->settings->checks && !is_users_choice)
               ? TARGET_UNCHECKED
               : TARGET_UNKNOWN;
}

/* A link to a site that cannot be reached is broken, though its URL is only parked; unless the fault may be
 * ours. */
static standing standing_of_queued(const view *v, const origin_record *o)
{
    if (!(o->flags & ORIGIN_PARKED))
        return v->settings->checks ? TARGET_UNCHECKED : TARGET_UNKNOWN;
    bool may_be_ours = o->trouble == FAILURE_PRIVATE || o->trouble == FAILURE_PROXY ||
                       o->trouble == FAILURE_DNS || o->trouble == FAILURE_RENEGOTIATION;
    return failure_is_unreached(o->trouble) && !may_be_ours ? TARGET_BROKEN : TARGET_UNCHECKED;
}

static void judge_unfetched(view *v, const url_key *key, const url_record *r, target *out)
{
    skip_entry skipped;
    host_record h = {0};
    const origin_record *o = NULL;
    if (r->state == URL_SKIPPED && skip_entry_get(v->txn, r, &skipped))
        out->standing = standing_of_skip(v, skipped.reason);
    else if (r->state == URL_QUEUED && host_record_get(v->txn, url_key_host(key), &h) &&
             r->origin < host_origin_count(&h))
        out->standing = standing_of_queued(v, o = host_origin(&h, r->origin));
    if (o && out->standing == TARGET_BROKEN)
        buf_add_text(&out->why, failure_help(o->trouble));
    else if (out->standing >= TARGET_BROKEN)
        explain_briefly(v, buf_span(&out->url), r, &out->why);
    host_record_free(&h);
}

void target_find(view *v, const json_t *elsewhere, span url_text, target *out)
{
    *out = (target){.url = out->url, .why = out->why, .fragment = out->fragment};
    out->why.len = out->fragment.len = 0;
    buf_set(&out->url, url_text);
    url u;
    url_record r;
    fetch_record fetch;
    for (int hops = 0; hops <= MOST_REDIRECTS + 1; hops++) {
        if (!url_view(buf_span(&out->url), &u))
            return;
        url_key key = url_key_of(&u);
        url_record_get(v->txn, &key, &r);
        if (r.state == URL_SKIPPED || !fetch_record_get(v->txn, url_record_shown(&r), &fetch)) {
            const json_t *told = json_object_getn(elsewhere, u.text.ptr, u.text.len);
            out->standing = (standing)(json_integer_value(json_array_get(told, 0)) % (TARGET_UNCHECKED + 1));
            buf_add(&out->why, json_span(json_array_get(told, 1)));
            if (!told)
                judge_unfetched(v, &key, &r, out);
            return;
        }
        out->status = fetch.status;
        if (fetch.failure || !fetch.location.len) {
            out->number = url_record_shown(&r);
            if ((out->standing = standing_of_fetch(&fetch)) != TARGET_SOUND)
                explain_fetch(&fetch, &out->why);
            return;
        }
        buf_set(&out->url, fetch.location);
        if (redirect_fragment(&fetch).len)
            buf_set(&out->fragment, redirect_fragment(&fetch));
    }
    out->standing = TARGET_BROKEN;
    buf_set(&out->url, url_text);
    buf_add_text(&out->why, CIRCLE_OF_REDIRECTS);
}

void target_free(target *t)
{
    buf_free(&t->url);
    buf_free(&t->why);
    buf_free(&t->fragment);
}

static void list_unfetched(view *v, span url_text, json_t *list)
{
    target t = {0};
    target_find(v, NULL, url_text, &t);
    if (t.standing >= TARGET_BROKEN && !t.number)
        json_object_setn_new(list, url_text.ptr, url_text.len,
                             json_pack("[io]", t.standing, json_text(buf_span(&t.why))));
    target_free(&t);
}

static void list_parked(view *v, host_id id, json_t *list)
{
    host_record h;
    buf text = {0};
    queue_entry entry;
    host_record_get(v->txn, id, &h);
    for (uint32_t i = 0; i < host_origin_count(&h); i++) {
        for (scan queue = queue_scan(id, i, 0);
             (host_origin(&h, i)->flags & ORIGIN_PARKED) && json_object_size(list) < MOST_UNFETCHED &&
             scan_next(v->txn, &queue) && queue_entry_decode(queue.value, &entry);) {
            text.len = 0;
            origin_add_text(&h, i, &text);
            buf_add(&text, entry.target);
            list_unfetched(v, buf_span(&text), list);
        }
    }
    buf_free(&text);
    host_record_free(&h);
}

json_t *targets_unfetched(view *v)
{
    json_t *list = json_object();
    host_id id;
    skip_entry skipped;
    for (scan parked = scan_slot(TABLE_DUE, LANE_PARKED); view_scan(v, &parked);) {
        due_key_split(scan_key(&parked), &id);
        if (view_owns(v, id))
            list_parked(v, id, list);
    }
    for (scan skips = scan_prefix(TABLE_SKIPS, SPAN(""));
         json_object_size(list) < MOST_UNFETCHED && view_scan(v, &skips);)
        if (skip_entry_decode(skips.value, &skipped) && standing_of_skip(v, skipped.reason) >= TARGET_BROKEN)
            list_unfetched(v, skipped.url, list);
    return list;
}
