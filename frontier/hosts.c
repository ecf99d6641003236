/* The hosts that are in memory: those with seats, and a bounded cache of others. A record that has
 * changed is written once, at the commit. */
#include "frontier/core.h"

#include "url/host.h"

/* Links come in runs of one host, and its id costs a SHA-256. */
host_id named_host(frontier *f, span name)
{
    if (!span_equal(name, buf_span(&f->named.name))) {
        buf_set(&f->named.name, name);
        f->named.host = host_id_of(name);
        f->named.domain = 0;
    }
    return f->named.host;
}

host_id named_domain(frontier *f, span name)
{
    named_host(f, name);
    if (!f->named.domain)
        f->named.domain = domain_id_of(name);
    return f->named.domain;
}

static host *remember(frontier *f, host_id id, const host_record *record)
{
    host *h = mem_zeroed(sizeof *h);
    *h = (host){.record = *record,
                .seat = NO_SEAT,
                .settings = settings_for_host(f->settings, span_of(record->name))};
    h->record.pace.last_end = MAX(h->record.pace.last_end, f->state.crashed_at);
    for (uint32_t i = 0; i < host_origin_count(record); i++)
        buf_add_zeros(&h->work, sizeof(origin_work));
    map_add(&f->hosts, &h->node, id);
    return h;
}

host *host_find(frontier *f, host_id id)
{
    map_node *node = map_find(&f->hosts, id);
    if (node)
        return OWNER_OF(node, host, node);
    host_record record;
    return host_record_get(f->txn, id, &record) ? remember(f, id, &record) : NULL;
}

bool frontier_knows_host(frontier *f, host_id id)
{
    return host_find(f, id);
}

host *host_for(frontier *f, const url *u)
{
    host_id id = named_host(f, u->host);
    host *h = host_find(f, id);
    return h ? h : remember(f, id, &(host_record){.name = span_copy(host_site(u->host))});
}

static unsigned naming_of(const url *u)
{
    return origin_naming(u->https, u->host, host_site(u->host));
}

uint32_t host_find_origin(const host *h, const url *u)
{
    return origin_of_url(&h->record, u);
}

uint32_t host_origin_for(frontier *f, host *h, const url *u)
{
    uint32_t origin = host_find_origin(h, u);
    if (origin != NO_ORIGIN)
        return origin;
    origin_record record = {.flags = naming_of(u), .port = u->port};
    BUF_PUSH(&h->record.origins, record);
    buf_add_zeros(&h->work, sizeof(origin_work));
    host_touch(f, h);
    return host_origin_count(&h->record) - 1;
}

void host_touch(frontier *f, host *h)
{
    if (!h->is_dirty)
        *buf_pointer_at(&f->dirty_hosts, BUF_COUNT(f->dirty_hosts, void *)) = h;
    h->is_dirty = true;
}

void host_count(frontier *f, host *h)
{
    if (h->record.next_place)
        return;
    h->record.next_place = 1;
    f->state.hosts++;
    f->cluster.totals[host_slot(h->node.key)].hosts++;
    host_touch(f, h);
}

void hosts_flush(frontier *f)
{
    BUF_EACH (f->dirty_hosts, host *, h) {
        host_record_put(f->txn, (*h)->node.key, &(*h)->record);
        (*h)->is_dirty = false;
    }
    f->dirty_hosts.len = 0;
}

static void forget(frontier *f, host *h)
{
    map_remove(&f->hosts, &h->node);
    robots_release(f, h);
    job_free_list(h->errands);
    host_record_free(&h->record);
    buf_free(&h->work);
    free(h);
}

void hosts_trim(frontier *f, size_t keep)
{
    for (map_node *node = f->hosts.oldest; node && robots_are_heavy(f); node = map_next(node))
        robots_release(f, OWNER_OF(node, host, node));
    for (size_t looks = map_count(&f->hosts); looks && map_count(&f->hosts) > keep; looks--) {
        host *h = OWNER_OF(f->hosts.oldest, host, node);
        if (!h->is_seated && !h->is_dirty && !h->needs_tending) {
            forget(f, h);
        } else {
            map_remove(&f->hosts, &h->node);
            map_add(&f->hosts, &h->node, h->node.key);
        }
    }
}

void hosts_free(frontier *f)
{
    while (f->hosts.oldest)
        forget(f, OWNER_OF(f->hosts.oldest, host, node));
    buf_free(&f->dirty_hosts);
}
