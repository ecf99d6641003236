#include "frontier/hosts.h"

#include "schedule/politeness.h"
#include "schedule/scheduler.h"

#include <utlist.h>

#define FEED_AHEAD (500 * MILLISECOND)
#define LEAST_FED 2
#define MOST_FED 256
#define SPARE_URLS 8
#define MOST_RENDERING 6

static host *remember(host_cache *c, host_id id, const host_record *record)
{
    host *h = mem_zeroed(sizeof *h);
    *h = (host){.record = *record,
                .last_place = NO_PLACE,
                .settings = settings_for_host(c->env->settings, span_of(record->name))};
    h->record.pace.last_end = MAX(h->record.pace.last_end, c->counts->state.crashed_at);
    map_add(&c->all, &h->node, id);
    return h;
}

host *hosts_peek(const host_cache *c, host_id id)
{
    map_node *node = map_find(&c->all, id);
    return node ? OWNER_OF(node, host, node) : NULL;
}

host *hosts_find(host_cache *c, host_id id)
{
    host *h = hosts_peek(c, id);
    host_record record;
    return !h && host_record_get(c->env->txn, id, &record) ? remember(c, id, &record) : h;
}

host *hosts_make(host_cache *c, const url *u)
{
    host_id id = env_host_id(c->env, u);
    host *h = hosts_find(c, id);
    return h ? h : remember(c, id, &(host_record){.name = span_copy(host_site(u->host))});
}

uint32_t hosts_make_origin(host_cache *c, host *h, const url *u)
{
    uint32_t origin = origin_of_url(&h->record, u);
    if (origin != NO_ORIGIN)
        return origin;
    origin_record record = {.flags = origin_naming(u->https, u->host, host_site(u->host)), .port = u->port};
    BUF_PUSH(&h->record.origins, record);
    hosts_touch(c, h);
    return host_origin_count(&h->record) - 1;
}

void hosts_touch(host_cache *c, host *h)
{
    if (!h->is_dirty)
        *buf_pointer_at(&c->dirty, BUF_COUNT(c->dirty, void *)) = h;
    h->is_dirty = true;
}

void hosts_wake(host_cache *c, host *h)
{
    if (!h->is_woken)
        DL_APPEND(c->woken, h);
    h->is_woken = true;
}

host *hosts_next_woken(host_cache *c)
{
    host *h = c->woken;
    if (h) {
        DL_DELETE(c->woken, h);
        h->is_woken = false;
    }
    return h;
}

void hosts_recall(host_cache *c, host *h)
{
    h->needs_recall = h->is_active;
    hosts_wake(c, h);
}

void hosts_count(host_cache *c, host *h)
{
    if (h->record.next_position)
        return;
    h->record.next_position = 1;
    counts_add_host(c->counts, h->node.key);
    hosts_touch(c, h);
}

void hosts_raise_bytes(host_cache *c, host *h, uint64_t bytes)
{
    if (bytes <= h->record.bytes)
        return;
    counts_add_bytes(c->counts, h->node.key, (int64_t)(bytes - h->record.bytes));
    h->record.bytes = bytes;
    hosts_touch(c, h);
}

void hosts_tell_pause(const frontier_env *env, host_id id, const host_record *record)
{
    frontier_event e = {EVENT_PAUSED, host_slot(id),
                        .paused = {span_of(record->name), record->pace, env->wall}};
    e.paused.pace.last_end = 0;
    e.paused.pace.hold_until -= env->now;
    env_tell(env, &e);
}

void hosts_tell_bytes(const frontier_env *env, host_id id, const host_record *record)
{
    env_tell(env, &(frontier_event){EVENT_BYTES, host_slot(id), .counted = {{id}, record->bytes}});
}

void hosts_note_longer_pause(host_cache *c, host *h)
{
    c->has_longer_pause = true;
    hosts_tell_pause(c->env, h->node.key, &h->record);
    hosts_touch(c, h);
}

void hosts_read_settings(host_cache *c)
{
    for (map_node *node = c->all.oldest; node; node = map_next(node)) {
        host *h = OWNER_OF(node, host, node);
        h->settings = settings_for_host(c->env->settings, span_of(h->record.name));
    }
}

void hosts_flush(host_cache *c)
{
    BUF_EACH (c->dirty, host *, h) {
        host_record_put(c->env->txn, (*h)->node.key, &(*h)->record);
        (*h)->is_dirty = false;
    }
    c->dirty.len = 0;
}

static void forget(host_cache *c, host *h)
{
    map_remove(&c->all, &h->node);
    host_record_free(&h->record);
    free(h);
}

void hosts_trim(host_cache *c, size_t keep)
{
    for (size_t looks = map_count(&c->all); looks && map_count(&c->all) > keep; looks--) {
        host *h = OWNER_OF(c->all.oldest, host, node);
        if (h->is_active || h->pins || h->is_dirty || h->is_woken)
            map_renew(&c->all, &h->node);
        else
            forget(c, h);
    }
}

void hosts_free(host_cache *c)
{
    while (c->all.oldest)
        forget(c, OWNER_OF(c->all.oldest, host, node));
    buf_free(&c->dirty);
}

host_id host_domain_id(host *h)
{
    return h->domain = h->domain ? h->domain : domain_id_of(span_of(h->record.name));
}

int64_t host_window(const host *h)
{
    int64_t window = FEED_AHEAD / MAX(pace_pause(&h->record.pace, h->settings.delay), 1);
    return MAX(LEAST_FED, MIN(window, MOST_FED));
}

int64_t host_render_room(const host *h)
{
    return h->rendering ? MIN(MOST_RENDERING, host_window(h)) - h->rendering : UNLIMITED;
}

bool host_is_short_of_work(const host *h)
{
    return (int64_t)host_queued(&h->record) < 2 * host_window(h) + SPARE_URLS;
}
