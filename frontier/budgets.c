#include "frontier/budgets.h"

#include "frontier/domains.h"

#define FIRST_GUESS_BYTES (64 * KIB)

typedef struct {
    map_node node;
    int64_t pages_out;
} domain_work;

static slot_totals spent_so_far(const budgets *b)
{
    const settings *s = b->env->settings;
    if (!b->peers.count || (s->max_pages == UNLIMITED && s->max_bytes == UNLIMITED))
        return (slot_totals){.pages = b->counts->state.totals.pages, .bytes = b->counts->state.body_bytes};
    slot_totals sum = {.pages = b->peers.pages, .bytes = b->peers.bytes};
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        sum.pages += slots_have(&b->env->held, slot) ? b->counts->slots[slot].totals.pages : 0;
        sum.bytes += slots_have(&b->env->held, slot) ? b->counts->slots[slot].totals.bytes : 0;
    }
    return sum;
}

const char *budgets_spent(const budgets *b)
{
    slot_totals spent = spent_so_far(b);
    return spent.pages >= b->env->settings->max_pages   ? "max-pages"
           : spent.bytes >= b->env->settings->max_bytes ? "max-bytes"
                                                        : NULL;
}

const char *budget_spent_on_host(txn *t, const settings *s, const host_record *h, const host_settings *own)
{
    if ((int64_t)h->pages >= own->max_pages)
        return "max-host-pages";
    if ((int64_t)h->bytes >= s->max_host_bytes)
        return "max-host-bytes";
    return s->max_domain_pages != UNLIMITED &&
                   (int64_t)domain_total(t, COUNT_DOMAIN_PAGES, domain_id_of(span_of(h->name))) >=
                       s->max_domain_pages
               ? "max-domain-pages"
               : NULL;
}

/* Sizes are known only afterwards, so no more is sent for than would fill half of what is left. */
static int64_t pages_within(int64_t most_bytes, int64_t bytes, int64_t pages)
{
    if (most_bytes == UNLIMITED || bytes >= most_bytes)
        return bytes < most_bytes ? UNLIMITED : 0;
    return MAX((most_bytes - bytes) / MAX(pages ? bytes / pages : (int64_t)FIRST_GUESS_BYTES, 1) / 2, 1);
}

static domain_work *work_of(const budgets *b, host *h)
{
    map_node *node = b->domains.oldest ? map_find(&b->domains, host_domain_id(h)) : NULL;
    return node ? OWNER_OF(node, domain_work, node) : NULL;
}

static int64_t room_in_domain(const budgets *b, host *h)
{
    int64_t most = b->env->settings->max_domain_pages;
    if (most == UNLIMITED)
        return UNLIMITED;
    const domain_work *work = work_of(b, h);
    int64_t left = most - (int64_t)domain_total(b->env->txn, COUNT_DOMAIN_PAGES, host_domain_id(h));
    /* A quarter at a time, so that the domain's other hosts get some too. */
    return (left + 3) / 4 - (work ? work->pages_out : 0);
}

int64_t budgets_room(budgets *b, host *h, int64_t pages_out, unsigned active)
{
    const settings *s = b->env->settings;
    const host_record *r = &h->record;
    slot_totals spent = spent_so_far(b);
    int64_t peers = MAX(b->peers.count, 1);
    int64_t left = MIN(s->max_pages - spent.pages, pages_within(s->max_bytes, spent.bytes, spent.pages));
    left = (left + peers - 1) / peers - b->pages_out;
    int64_t shared = MIN(MIN(left, left / active + 1), room_in_domain(b, h));
    b->is_short |= shared <= 0;
    int64_t own = MIN(h->settings.max_pages - (int64_t)r->pages,
                      pages_within(s->max_host_bytes, (int64_t)r->bytes, (int64_t)r->fetched));
    return MIN(shared, own - pages_out);
}

void budgets_note_out(budgets *b, host *h, int sign)
{
    b->pages_out += sign;
    domain_work *work = work_of(b, h);
    if (!work && sign > 0 && b->env->settings->max_domain_pages != UNLIMITED) {
        work = mem_zeroed(sizeof *work);
        map_add(&b->domains, &work->node, host_domain_id(h));
    }
    if (work && !(work->pages_out += sign)) {
        map_remove(&b->domains, &work->node);
        free(work);
    }
}

void budgets_count_pages(const frontier_env *env, host_id id, const host_record *h)
{
    if (env->settings->max_domain_pages != UNLIMITED && h->pages)
        domain_note(env, domain_share(COUNT_DOMAIN_PAGES, domain_id_of(span_of(h->name)), id), h->pages);
}

void budgets_free(budgets *b)
{
    for (map_node *node; (node = b->domains.oldest); free(OWNER_OF(node, domain_work, node)))
        map_remove(&b->domains, node);
}
