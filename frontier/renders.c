#include "frontier/renders.h"

#include "base/slots.h"

#define IDLE_RENDERS_BEFORE_SPARING 10
#define SPARED_BETWEEN_SAMPLES 20
#define HAS_GAINED UINT32_MAX

typedef struct {
    map_node node;
    size_t bytes;
} page_out;

static counter idle_count_of(const host *h)
{
    return (counter){h->node.key, COUNT_IDLE_RENDERS};
}

render_mode renders_mode(const renders *r, const host *h)
{
    uint64_t idle = h->settings.render == RENDER_AUTO ? counter_get(r->env->txn, idle_count_of(h)) : 0;
    bool is_spared = idle != HAS_GAINED && idle >= IDLE_RENDERS_BEFORE_SPARING &&
                     idle < IDLE_RENDERS_BEFORE_SPARING + SPARED_BETWEEN_SAMPLES;
    return is_spared || !r->port.take ? RENDER_NEVER : (render_mode)h->settings.render;
}

void renders_note_spared(renders *r, const host *h)
{
    if (h->settings.render == RENDER_AUTO)
        counter_raise(r->env->txn, idle_count_of(h), IDLE_RENDERS_BEFORE_SPARING + SPARED_BETWEEN_SAMPLES);
}

/* A host that has once needed the browser is never spared. */
static void note_gain(renders *r, const host *h, bool has_gained)
{
    uint64_t idle = counter_get(r->env->txn, idle_count_of(h));
    if (idle != HAS_GAINED)
        counter_set(r->env->txn, idle_count_of(h),
                    has_gained ? HAS_GAINED : MIN(idle + 1, IDLE_RENDERS_BEFORE_SPARING));
}

static uint64_t key_of(const job *j)
{
    url_key key = url_key_in(j->host, &j->url);
    return hash_of(url_key_span(&key), 0);
}

bool renders_have(const renders *r, const job *j)
{
    return r->pages.oldest && map_find(&r->pages, key_of(j));
}

bool renders_are_full(const renders *r)
{
    return r->bytes > (size_t)r->env->settings->memory / 16;
}

static void count(renders *r, host *h, size_t bytes, int sign)
{
    h->rendering += (unsigned)sign;
    h->pins += (unsigned)sign;
    r->in_slot[host_slot(h->node.key)] += (unsigned)sign;
    r->bytes += (size_t)sign * bytes;
    budgets_note_out(r->budgets, h, sign);
    hosts_wake(r->hosts, h);
}

void renders_begin(renders *r, host *h, job *j)
{
    page_out *page = mem_zeroed(sizeof *page);
    page->bytes = job_memory(j);
    map_add(&r->pages, &page->node, j->page.id = key_of(j));
    count(r, h, page->bytes, 1);
    r->port.take(r->port.context, j);
}

host *renders_end(renders *r, const job *j)
{
    host *h = hosts_peek(r->hosts, j->host);
    page_out *page = OWNER_OF(map_find(&r->pages, j->page.id), page_out, node);
    count(r, h, page->bytes, -1);
    map_remove(&r->pages, &page->node);
    free(page);
    if (j->record.failure == FAILURE_WITHDRAWN) /* The host has been fed past it. */
        hosts_recall(r->hosts, h);
    else if (!j->record.failure)
        note_gain(r, h, j->page.has_gained);
    return h;
}

void renders_recall(renders *r, unsigned slot)
{
    if (slot == COMMON_SLOT ? map_count(&r->pages) : r->in_slot[slot])
        r->port.recall(r->port.context, slot);
}

void renders_free(renders *r)
{
    for (map_node *node; (node = r->pages.oldest); free(OWNER_OF(node, page_out, node)))
        map_remove(&r->pages, node);
}
