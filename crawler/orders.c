#include "crawler/orders.h"

#include "crawler/seeds.h"
#include "crawler/steering.h"
#include "dedup/keys.h"
#include "export/query.h"
#include "frontier/shared.h"
#include "settings/values.h"
#include "url/host.h"

#define FETCHES_A_CALL 20000

typedef bool handler(frontier *f, const order_call *c, error *err);

static bool do_add(frontier *f, const order_call *c, error *err)
{
    seed_counts counts = {0};
    buf typed = {0};
    const json_t *urls = json_object_get(c->order, "urls");
    bool ok = (c->seeds.len || json_array_size(urls) || FAIL(err, "\"urls\" must be a list of URLs")) &&
              seeds_from_texts(urls, &typed, err);
    if (ok) {
        seeds_admit(f, c->seeds, &counts);
        seeds_admit(f, buf_span(&typed), &counts);
    }
    buf_free(&typed);
    json_put_int(c->answer, "added", counts.added);
    json_put_int(c->answer, "known", counts.known);
    json_put_int(c->answer, "skipped", counts.skipped);
    return ok;
}

/* A misspelt host must not pass for one that has been blocked. */
static int64_t count_unmet_hosts(frontier *f, const json_t *given)
{
    int64_t count = 0;
    const char *name;
    json_t *section;
    json_object_foreach (json_object_get(given, "hosts"), name, section)
        count += name[0] != '*' && !frontier_knows_host(f, host_id_of(span_of(name)));
    return count;
}

static bool do_steer(frontier *f, const order_call *c, error *err)
{
    json_t *given = steering_settings(c->order, frontier_settings(f)->given, err);
    bool ok = given && frontier_configure(f, given, err);
    json_put_int(c->answer, "unmet_hosts", count_unmet_hosts(f, given));
    json_decref(given);
    return ok;
}

/* Settings as a command line gives them. A run has handed some to its workers, and cannot change those. */
static bool do_configure(frontier *f, const order_call *c, error *err)
{
    const json_t *given = json_object_get(c->order, "settings"), *now = frontier_settings(f)->given;
    for (const option *row = SETTINGS_TABLE.rows; row < SETTINGS_TABLE.rows + SETTINGS_TABLE.count; row++) {
        const json_t *value = json_object_get(given, row->name);
        if (frontier_state(f)->fetching && !c->is_from_cluster && !(row->tags & SETTING_LIVE) && value &&
            !json_equal(value, json_object_get(now, row->name)))
            return FAIL(err, "--%s cannot change while the crawl runs. Stop it, and give it to tiptoe crawl",
                        row->name);
    }
    return frontier_configure(f, given, err);
}

static bool do_stop(frontier *f, const order_call *c, error *err)
{
    (void)err;
    json_put_int(c->answer, "stopped", frontier_state(f)->fetching);
    if (frontier_state(f)->fetching)
        frontier_wind_down(f);
    return true;
}

/* Takes a URL's newest fetch, and gives whether it did something about it. */
typedef bool chooser(frontier *f, const json_t *order, const query *q, const fetch_record *r,
                     const url_key *key, const url_record *now);

static bool walk_fetches(frontier *f, const order_call *c, chooser *choose, error *err)
{
    query *q = query_new(json_object_get(c->order, "filters"), err);
    if (!q)
        return false;
    uint64_t number = (uint64_t)json_get_int(c->order, "after");
    uint64_t last =
        number ? (uint64_t)json_get_int(c->order, "last") : txn_last_number(frontier_txn(f), TABLE_LOG);
    int64_t count = 0, before = json_get_int(c->order, "count");
    for (uint64_t stop = MIN(last, number + FETCHES_A_CALL); number < stop && before + count < q->limit;
         frontier_checkpoint(f)) {
        fetch_record r;
        url u;
        url_record now;
        if (!fetch_record_get(frontier_txn(f), ++number, &r) || !url_view(r.url, &u))
            continue;
        url_key key = url_key_of(&u);
        count += url_record_get(frontier_txn(f), &key, &now) && now.latest == number &&
                 choose(f, c->order, q, &r, &key, &now);
    }
    json_put_int(c->answer, "queued", count);
    if (number < last && before + count < q->limit) {
        json_t *next = json_deep_copy(c->order);
        json_put_int(next, "after", (int64_t)number);
        json_put_int(next, "last", (int64_t)last);
        json_put_int(next, "count", before + count);
        json_put(c->answer, "next", next);
    }
    query_free(q);
    return true;
}

static bool retry_one(frontier *f, const json_t *order, const query *q, const fetch_record *r,
                      const url_key *key, const url_record *now)
{
    (void)now;
    const json_t *reasons = json_object_get(order, "reasons");
    const char *reason;
    bool is_wanted = !json_array_size(reasons) && r->failure;
    EACH_TEXT (reasons, reason)
        is_wanted |= is_digit(*reason) ? strtol(reason, NULL, 10) == r->status
                                       : r->failure && failure_by_name(span_of(reason)) == r->failure;
    return is_wanted && query_takes_url(q, r->url) && frontier_requeue(f, key);
}

static int64_t unpark_hosts(frontier *f, const json_t *filters)
{
    error ignored;
    query *q = query_new(filters, &ignored);
    int64_t count = 0;
    for (scan hosts = scan_prefix(TABLE_HOSTS, SPAN("")); q && scan_next(frontier_txn(f), &hosts);
         frontier_checkpoint(f)) {
        host_record h;
        bool is_parked = false;
        host_record_decode(hosts.value, &h);
        BUF_EACH (h.origins, const origin_record, o)
            is_parked |= (o->flags & ORIGIN_PARKED) != 0;
        count += is_parked && query_takes_site(q, span_of(h.name)) &&
                 frontier_unpark(f, wire_fixed_at(scan_key(&hosts), 0, 8));
        host_record_free(&h);
    }
    query_free(q);
    return count;
}

static bool do_retry(frontier *f, const order_call *c, error *err)
{
    if (!json_get_int(c->order, "after") && !json_array_size(json_object_get(c->order, "reasons")))
        json_put_int(c->answer, "unparked", unpark_hosts(f, json_object_get(c->order, "filters")));
    return walk_fetches(f, c, retry_one, err);
}

static bool recrawl_one(frontier *f, const json_t *order, const query *q, const fetch_record *r,
                        const url_key *key, const url_record *now)
{
    (void)order;
    url u;
    fetch_record shown = *r;
    url_view(r->url, &u);
    fetch_record_get(frontier_txn(f), url_record_shown(now), &shown);
    /* A visit that found no change left no record, but it is the time that --before means. */
    const crawl_state *state = frontier_state(f);
    shown.fetched_at =
        MAX(shown.fetched_at, now->checked_at * SECOND + (state->wall_time - state->crawl_time));
    /* Sitemaps are where new pages show, whatever the filters say of their own URLs. */
    if (now->flags & FOUND_AS_SITEMAP) {
        if (query_takes_site(q, host_site(u.host)))
            frontier_revisit(f, key);
        return false;
    }
    return query_takes_fetch(q, &shown) && frontier_revisit(f, key);
}

static bool do_recrawl(frontier *f, const order_call *c, error *err)
{
    return walk_fetches(f, c, recrawl_one, err);
}

static bool requeue_forgotten(frontier *f, const json_t *order, const query *q, const fetch_record *r,
                              const url_key *key, const url_record *now)
{
    (void)order, (void)q;
    fetch_record shown = *r;
    fetch_record_get(frontier_txn(f), url_record_shown(now), &shown);
    return frontier_requeue_if_forgotten(f, key, &shown);
}

static bool do_forget(frontier *f, const order_call *c, error *err)
{
    frontier_forget_node(f, json_get_text(c->order, "node"), json_get_int(c->order, "before"));
    return walk_fetches(f, c, requeue_forgotten, err);
}

void orders_share_settings(frontier *f, const json_t *values)
{
    json_t *order = json_pack("{ssso}", "do", "configure", "settings", settings_to_share(values));
    frontier_broadcast(f, order);
    json_decref(order);
}

static bool do_broadcast(frontier *f, const order_call *c, error *err)
{
    if (strcmp(json_get_text(c->order, "do"), "configure") == 0) {
        bool ok = do_configure(f, c, err);
        if (ok)
            orders_share_settings(f, json_object_get(c->order, "settings"));
        return ok;
    }
    if (!steering_check(c->order, err))
        return false;
    frontier_broadcast(f, c->order);
    /* Our own hosts need not wait for it to come back. */
    return !is_steering(c->order) || do_steer(f, c, err);
}

void orders_apply(frontier *f, order_call *c)
{
    static const struct {
        const char *name;
        handler *apply;
    } handlers[] = {{"add", do_add},         {"configure", do_configure}, {"retry", do_retry},
                    {"recrawl", do_recrawl}, {"stop", do_stop},           {"forget", do_forget}};
    const char *name = json_get_text(c->order, "do");
    handler *apply = is_steering(c->order) ? do_steer : NULL;
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (strcmp(name, handlers[i].name) == 0)
            apply = handlers[i].apply;
    if (apply && apply != do_add && apply != do_stop && frontier_membership(f)->cluster_id &&
        !c->is_from_cluster)
        apply = do_broadcast;
    error err;
    error_set(&err, "'%.100s' is no order that this tiptoe knows", name);
    c->answer = json_object();
    if (!apply || !apply(f, c, &err))
        json_put_text(c->answer, "error", err.text);
}

bool orders_complete(const json_t *order, span seeds, order_courier *deliver, void *context, json_t *totals,
                     error *err)
{
    json_t *next = json_deep_copy(order);
    bool ok = true;
    while (ok && next) {
        order_call call = {next, seeds};
        ok = deliver(context, &call, err) &&
             (!json_object_get(call.answer, "error") || FAIL(err, "%s", json_get_text(call.answer, "error")));
        const char *name;
        json_t *value;
        json_object_foreach (call.answer, name, value)
            if (totals && json_is_integer(value))
                json_put_int(totals, name, json_get_int(totals, name) + json_integer_value(value));
        json_decref(next);
        next = json_incref(json_object_get(call.answer, "next"));
        json_decref(call.answer);
    }
    json_decref(next);
    return ok;
}

bool orders_deliver_here(void *context, order_call *c, error *err)
{
    (void)err;
    orders_apply(context, c);
    return true;
}

bool orders_deliver_from_cluster(void *context, order_call *c, error *err)
{
    c->is_from_cluster = true;
    return orders_deliver_here(context, c, err);
}
