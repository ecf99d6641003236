#include "frontier/traps.h"

#include "frontier/domains.h"
#include "frontier/tasks.h"
#include "url/filters.h"
#include "url/shape.h"

/* Paths that repeat a few segments may be real, so a host is allowed some. */
#define SUSPECT_REPEATS 3
#define MOST_SUSPECT_PATHS 300
#define LEAST_FILTERS 3
#define MOST_FILTER_SETS 3
#define MOST_RECOMBINATIONS 200
#define MOST_PATH_MIXES 500
#define MOST_HOSTS_IN_DOMAIN 1000
#define MOST_HOST_LABELS 10
#define MOST_ORIGINS 64
#define BARREN_RUN 100
#define BARREN_SAMPLE 20       /* One in so many is fetched all the same, to show when the run is over. */
#define MOST_INNOCENT_LOOPS 20 /* The versions of a manual may have one page of contents. */
#define SUSPECT_CHAIN 50
#define MOST_SUSPECTS 10

static bool is_path_trap(txn *t, const offer *o, host_id id)
{
    path_shape shape = shape_of_path(&o->url);
    return shape.endless || (o->discovery.flags & FOUND_IN_LOOP) ||
           (shape.repeats >= SUSPECT_REPEATS &&
            !counter_raise(t, (counter){id, COUNT_SUSPECT_PATHS}, MOST_SUSPECT_PATHS));
}

static bool is_calendar_trap(const frontier_env *env, const offer *o)
{
    url from;
    return shape_year(&o->url) && url_view(discovery_source(env->txn, &o->discovery), &from) &&
           shape_leaves_the_present(&from, &o->url, env->wall);
}

/* Whether the link only ticks one more box of a list. Coordinates and ids come in lists too, but not so. */
static bool lengthens_a_list(txn *t, const offer *o, const filter_set *own)
{
    url from;
    filter_set theirs;
    if (!own->has_list || !url_view(discovery_source(t, &o->discovery), &from))
        return false;
    filters_read(&from, &theirs);
    return filters_add_one(&theirs, own);
}

/* By size, so that a page's own names do not become suspect for the few that a link to print it adds. */
static counter sets_of_size(host_id id, const filter_set *own, unsigned size)
{
    return (counter){id, COUNT_FILTER_SETS, own->base + size - LEAST_FILTERS};
}

/* A catalogue's URLs keep bringing new values under the same few names. A shop's filters bring the same
 * values under ever new sets of names, or in ever longer lists. Only those are cut, after an allowance. */
static bool is_filter_trap(txn *t, const offer *o, host_id id)
{
    filter_set own;
    filters_read(&o->url, &own);
    if (own.count < LEAST_FILTERS)
        return false;
    bool has_new_value = false;
    for (unsigned i = 0; i < own.count; i++)
        has_new_value |= counter_raise(t, (counter){id, COUNT_FILTER_VALUE, own.filters[i]}, 1);
    bool has_few_sets = true;
    for (unsigned size = LEAST_FILTERS; has_few_sets && size <= own.count; size++)
        has_few_sets = counter_get(t, sets_of_size(id, &own, size)) <= MOST_FILTER_SETS;
    if (has_few_sets && counter_raise(t, (counter){id, COUNT_FILTER_SET, own.names}, 1))
        counter_raise(t, sets_of_size(id, &own, own.count), UINT32_MAX);
    return !has_new_value && (!has_few_sets || lengthens_a_list(t, o, &own)) &&
           !counter_raise(t, (counter){id, COUNT_RECOMBINATIONS, own.base}, MOST_RECOMBINATIONS);
}

static bool is_known_below(url_states *us, const url *u, span folder, span part, buf *text)
{
    buf_set(text, u->origin);
    buf_add(text, folder);
    buf_add(text, part);
    buf_add(text, span_ends(u->path, "/") ? SPAN("/") : SPAN(""));
    url other;
    known_url k;
    return url_view(buf_span(text), &other) && url_find(us, env_key(us->env, &other), &k);
}

/* /shop/red/large/wool mixes filters if /shop/red, /shop/large and /shop/wool are URLs too. In a tree of
 * folders, a name belongs under its parent alone. */
static bool is_path_mix_trap(url_states *us, const url *u, host_id id)
{
    buf text = {0};
    path_mix mix = {0};
    bool is_mix = false;
    while (!is_mix && path_mix_next(u, LEAST_FILTERS, &mix)) {
        is_mix = true;
        for (unsigned i = mix.count; is_mix && i--;)
            is_mix = is_known_below(us, u, mix.folder, mix.parts[i], &text);
    }
    buf_free(&text);
    return is_mix && !counter_raise(us->env->txn, (counter){id, COUNT_PATH_MIXES, hash_of(mix.folder, 0)},
                                    MOST_PATH_MIXES);
}

static bool is_host_trap(url_states *us, const url *u, host_id id)
{
    const host *h = hosts_find(us->hosts, id);
    if (h && h->record.next_position)
        return host_origin_count(&h->record) >= MOST_ORIGINS && origin_of_url(&h->record, u) == NO_ORIGIN;
    unsigned labels = 1;
    for (size_t i = 0; i < u->host.len; i++)
        labels += u->host.ptr[i] == '.';
    if (labels > MOST_HOST_LABELS || labels <= 2)
        return labels > MOST_HOST_LABELS;
    txn *t = us->env->txn;
    counter share = domain_share(COUNT_DOMAIN_HOSTS, env_domain_id(us->env, u), id);
    if (share.owner == id || counter_get(t, share))
        return false;
    bool is_full = domain_total(t, share.kind, share.owner) >= MOST_HOSTS_IN_DOMAIN;
    domain_note(us->env, share, !is_full);
    return is_full;
}

static bool is_exempt(const discovery *d)
{
    return d->flags & (FOUND_AS_SEED | FOUND_MOVED);
}

bool traps_is_barren(url_states *us, const url *u, const discovery *d)
{
    if (us->env->settings->lifted[SKIP_TRAP_DUPLICATES] || is_exempt(d) || (d->flags & FOUND_AS_ASSET))
        return false;
    const host *h = hosts_find(us->hosts, env_host_id(us->env, u));
    return h && (h->record.flags & HOST_HAS_DUPLICATES) && hash_of(u->target, 0) % BARREN_SAMPLE &&
           counter_get(us->env->txn, (counter){h->node.key, COUNT_DUPLICATE_RUN, shape_pattern(u)}) >=
               BARREN_RUN;
}

skip_reason traps_judge(url_states *us, const offer *o)
{
    const bool *lifted = us->env->settings->lifted;
    const url *u = &o->url;
    txn *t = us->env->txn;
    host_id id = env_host_id(us->env, u);
    if (is_exempt(&o->discovery))
        return SKIP_NONE;
    if (!lifted[SKIP_TRAP_QUERY] && shape_query_is_endless(u))
        return SKIP_TRAP_QUERY;
    if (!lifted[SKIP_TRAP_CALENDAR] && is_calendar_trap(us->env, o))
        return SKIP_TRAP_CALENDAR;
    if (traps_is_barren(us, u, &o->discovery))
        return SKIP_TRAP_DUPLICATES;
    if (!lifted[SKIP_TRAP_PATH] && is_path_trap(t, o, id))
        return SKIP_TRAP_PATH;
    if (!lifted[SKIP_TRAP_FILTERS] && !(o->discovery.flags & FOUND_AS_ASSET) &&
        (is_filter_trap(t, o, id) || is_path_mix_trap(us, u, id)))
        return SKIP_TRAP_FILTERS;
    return !lifted[SKIP_TRAP_HOSTS] && is_host_trap(us, u, id) ? SKIP_TRAP_HOSTS : SKIP_NONE;
}

static bool ends_chain_of_one_shape(txn *t, const url *u, const fetch_record *page)
{
    uint64_t pattern = shape_pattern(u);
    fetch_record step = *page;
    url before;
    for (int i = 0; i < SUSPECT_CHAIN / 2; i++)
        if (!fetch_record_get(t, step.discovery.via, &step) || !url_view(step.url, &before) ||
            shape_pattern(&before) != pattern)
            return false;
    return true;
}

/* Pages that only lead to more of their shape may be a long list, or have no end. Only the user can tell. */
static void note_suspect(txn *t, const url *u, const fetch_record *page)
{
    json_t *suspects = txn_get_json(t, TABLE_META, SPAN("suspects"));
    buf pattern = {0};
    shape_describe(u, &pattern);
    suspects = suspects ? suspects : json_object();
    json_object_del(suspects, buf_text(&pattern));
    if (json_object_size(suspects) >= MOST_SUSPECTS)
        json_object_del(suspects, json_object_iter_key(json_object_iter(suspects)));
    json_put(suspects, buf_text(&pattern),
             json_pack("{sosI}", "url", json_text(u->text), "depth", (json_int_t)page->discovery.depth));
    txn_put_json(t, TABLE_META, SPAN("suspects"), suspects);
    json_decref(suspects);
    buf_free(&pattern);
}

static void note_yield(txn *t, host *h, const url *u, const fetch_record *page)
{
    h->record.flags |= page->duplicate_of ? HOST_HAS_DUPLICATES : 0;
    if (!(h->record.flags & HOST_HAS_DUPLICATES))
        return;
    counter run = {h->node.key, COUNT_DUPLICATE_RUN, shape_pattern(u)};
    if (page->duplicate_of) {
        counter_raise(t, run, BARREN_RUN);
        return;
    }
    if (counter_get(t, run) >= BARREN_RUN)
        tasks_add_judge(t, skip_domain_of(host_domain_id(h)));
    counter_set(t, run, 0);
}

void traps_note_page(url_states *us, const url *u, const fetch_record *page)
{
    txn *t = us->env->txn;
    note_yield(t, hosts_make(us->hosts, u), u, page);
    if (page->discovery.depth && page->discovery.depth % SUSPECT_CHAIN == 0 &&
        ends_chain_of_one_shape(t, u, page))
        note_suspect(t, u, page);
}

bool traps_count_loop(txn *t, const url *u)
{
    return !counter_raise(t, (counter){host_id_of(u->host), COUNT_LOOPS}, MOST_INNOCENT_LOOPS);
}
