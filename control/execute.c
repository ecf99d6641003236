#include "control/execute.h"

#include "control/reconfigure.h"
#include "control/seeds.h"
#include "dedup/keys.h"
#include "export/query.h"
#include "settings/values.h"
#include "storage/hosts.h"

#define FETCHES_A_SLICE 20000

typedef struct {
    executor *executor;
    frontier *frontier;
    const order *order;
    bool is_from_cluster;
    order_result *result;
    error *err;
    const query *query; /* During a walk. */
} execution;

static bool do_add(execution *x)
{
    buf typed = {0};
    const order *o = x->order;
    bool ok = (o->seeds.len || json_array_size(o->urls) || FAIL(x->err, "\"urls\" must be a list of URLs")) &&
              seeds_from_texts(o->urls, &typed, x->err);
    int64_t counts[] = {[OFFER_ADDED] = 0, [OFFER_KNOWN] = 0, [OFFER_SKIPPED] = 0};
    const span batches[] = {o->seeds, buf_span(&typed)};
    offer seed;
    for (size_t i = 0; ok && i < COUNT_OF(batches); i++)
        for (wire in = {batches[i], false}; seeds_next(&in, &seed);)
            counts[frontier_offer(x->frontier, &seed)]++;
    result_add(x->result, RESULT_ADDED, counts[OFFER_ADDED]);
    result_add(x->result, RESULT_KNOWN, counts[OFFER_KNOWN]);
    result_add(x->result, RESULT_SKIPPED, counts[OFFER_SKIPPED]);
    buf_free(&typed);
    return ok;
}

static bool do_set(execution *x)
{
    json_t *given = settings_of_order(x->order, frontier_settings(x->frontier)->given, x->err), *section;
    json_t *before = json_deep_copy(frontier_settings(x->frontier)->given);
    bool ok = given && frontier_configure(x->frontier, given, x->err);
    result_add(x->result, RESULT_CHANGED, !json_equal(before, frontier_settings(x->frontier)->given));
    json_decref(before);
    /* A misspelt host must not pass for one that has been blocked. A node knows only its own. */
    const char *name;
    result_add(x->result, RESULT_UNMET_HOSTS, 0);
    json_object_foreach (json_object_get(given, "hosts"), name, section) {
        host_id id = host_id_of(span_of(name));
        bool is_own = slots_have(&replica_membership(x->executor->replica)->own, host_slot(id));
        result_add(x->result, RESULT_UNMET_HOSTS,
                   name[0] != '*' && is_own && !frontier_knows_host(x->frontier, id));
    }
    json_decref(given);
    return ok;
}

/* Some settings would mean new connections to every host, so only a node that joins can bring them. */
static bool do_configure(execution *x)
{
    const json_t *given = x->order->settings, *now = frontier_settings(x->frontier)->given;
    for (const option *row = SETTINGS_TABLE.rows; row < SETTINGS_TABLE.rows + SETTINGS_TABLE.count; row++) {
        const json_t *value = json_object_get(given, row->name);
        if (frontier_state(x->frontier)->fetching && !x->is_from_cluster && !(row->tags & SETTING_LIVE) &&
            value && !json_equal(value, json_object_get(now, row->name)))
            return FAIL(x->err,
                        "--%s cannot change while the crawl runs. Stop it, and give it to tiptoe crawl",
                        row->name);
    }
    return frontier_configure(x->frontier, given, x->err);
}

static bool do_stop(execution *x)
{
    result_add(x->result, RESULT_STOPPED, x->executor->stop_is_asked = frontier_state(x->frontier)->fetching);
    return true;
}

/* Takes a URL's newest fetch, and gives whether it did something about it. */
typedef bool chooser(execution *x, const fetch_record *r, const url_key *key, const url_record *now);

static void walk_fetches(execution *x, chooser *choose)
{
    txn *t = frontier_txn(x->frontier);
    order_progress p = x->order->progress;
    p.last = p.after ? p.last : (int64_t)txn_last_number(t, TABLE_LOG);
    for (int64_t stop = MIN(p.last, p.after + FETCHES_A_SLICE);
         p.after < stop && p.count < x->query->limit;) {
        fetch_record r;
        url u;
        url_record now;
        if (!fetch_record_get(t, (uint64_t)++p.after, &r) || !url_view(r.url, &u))
            continue;
        url_key key = url_key_of(&u);
        p.count +=
            url_record_get(t, &key, &now) && now.latest == (uint64_t)p.after && choose(x, &r, &key, &now);
        stop = frontier_is_heavy(x->frontier) ? p.after : stop;
    }
    result_add(x->result, RESULT_QUEUED, p.count - x->order->progress.count);
    x->result->next = p.after < p.last && p.count < x->query->limit ? p : (order_progress){0};
}

static bool retry_one(execution *x, const fetch_record *r, const url_key *key, const url_record *now)
{
    (void)now;
    const char *reason;
    bool is_wanted = !json_array_size(x->order->reasons) && r->failure;
    EACH_TEXT (x->order->reasons, reason)
        is_wanted |= is_digit(*reason) ? strtol(reason, NULL, 10) == r->status
                                       : r->failure && failure_by_name(span_of(reason)) == r->failure;
    return is_wanted && query_takes_url(x->query, r->url) && frontier_requeue(x->frontier, key, false);
}

static bool do_retry(execution *x)
{
    bool unparks = !x->order->progress.after && !json_array_size(x->order->reasons);
    if (unparks)
        result_add(x->result, RESULT_UNPARKED, 0);
    host_record h;
    for (scan hosts = scan_prefix(TABLE_HOSTS, SPAN(""));
         unparks && scan_next(frontier_txn(x->frontier), &hosts); host_record_free(&h)) {
        bool is_parked = false;
        host_record_decode(hosts.value, &h);
        BUF_EACH (h.origins, const origin_record, o)
            is_parked |= (o->flags & ORIGIN_PARKED) != 0;
        result_add(x->result, RESULT_UNPARKED,
                   is_parked && query_takes_site(x->query, span_of(h.name)) &&
                       frontier_unpark(x->frontier, wire_fixed_at(scan_key(&hosts), 0, 8)));
    }
    walk_fetches(x, retry_one);
    return true;
}

static bool recrawl_one(execution *x, const fetch_record *r, const url_key *key, const url_record *now)
{
    url u;
    fetch_record shown = *r;
    url_view(r->url, &u);
    fetch_record_get(frontier_txn(x->frontier), url_record_shown(now), &shown);
    /* A visit that found no change left no record, but it is the time that --before means. */
    const crawl_state *state = frontier_state(x->frontier);
    shown.fetched_at =
        MAX(shown.fetched_at, now->checked_at * SECOND + (state->wall_time - state->crawl_time));
    /* Sitemaps are where new pages show, whatever the filters say of their own URLs. */
    if (now->flags & FOUND_AS_SITEMAP) {
        if (query_takes_site(x->query, host_site(u.host)))
            frontier_revisit(x->frontier, key);
        return false;
    }
    return query_takes_fetch(x->query, &shown) && frontier_revisit(x->frontier, key);
}

static bool do_recrawl(execution *x)
{
    walk_fetches(x, recrawl_one);
    return true;
}

static bool requeue_forgotten(execution *x, const fetch_record *r, const url_key *key, const url_record *now)
{
    fetch_record shown = *r;
    fetch_record_get(frontier_txn(x->frontier), url_record_shown(now), &shown);
    return replica_is_forgotten(x->executor->replica, &shown) && frontier_requeue(x->frontier, key, true);
}

static bool do_forget(execution *x)
{
    replica_forget_node(x->executor->replica, x->order->node ? x->order->node : "", x->order->before);
    walk_fetches(x, requeue_forgotten);
    return true;
}

static bool carry_out(execution x)
{
    static bool (*const handlers[ORDER_KINDS])(execution *) = {
        [ORDER_ADD] = do_add,         [ORDER_CONFIGURE] = do_configure, [ORDER_RETRY] = do_retry,
        [ORDER_RECRAWL] = do_recrawl, [ORDER_STOP] = do_stop,           [ORDER_FORGET] = do_forget};
    query *q = query_new(x.order->filters, x.err);
    x.frontier = replica_frontier(x.executor->replica);
    x.query = q;
    x.result->next = (order_progress){0};
    bool ok = q && (ORDER_TABLE[x.order->kind].traits & ORDER_SETS ? do_set : handlers[x.order->kind])(&x);
    x.executor->has_reconfigured |= (ORDER_TABLE[x.order->kind].traits & (ORDER_SETS | TAKES_SETTINGS)) != 0;
    query_free(q);
    return ok;
}

static void broadcast(replica *r, const order *o)
{
    json_t *json = order_to_broadcast(o);
    replica_broadcast(r, json);
    json_decref(json);
}

void share_settings(replica *r, const json_t *values)
{
    json_t *shared = settings_to_share(values);
    broadcast(r, &(order){ORDER_CONFIGURE, .settings = shared});
    json_decref(shared);
}

bool execute(executor *e, const order *o, order_result *result, error *err)
{
    execution x = {e, .order = o, .result = result, .err = err};
    unsigned traits = ORDER_TABLE[o->kind].traits;
    if (!replica_membership(e->replica)->cluster_id || (traits & ORDER_FOR_ONE_NODE))
        return carry_out(x);
    /* Our own hosts need not wait for new settings to come back. */
    if (!order_check(o, err) || ((traits & (ORDER_SETS | TAKES_SETTINGS)) && !carry_out(x)))
        return false;
    if (o->kind == ORDER_CONFIGURE)
        share_settings(e->replica, o->settings);
    else
        broadcast(e->replica, o);
    return true;
}

bool execute_from_cluster(executor *e, const order *o, order_result *result, error *err)
{
    return carry_out((execution){e, NULL, o, true, result, err});
}

bool execute_whole(executor *e, order o, order_result *result, error *err)
{
    do {
        if (!execute(e, &o, result, err) || !replica_commit_if_heavy(e->replica, err))
            return false;
    } while ((o.progress = result->next).after);
    return true;
}
