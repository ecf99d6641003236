#include "frontier/permissions.h"

#include "frontier/tasks.h"
#include "robots/robots.h"
#include "schedule/politeness.h"

#define SHOWN_RULE_BYTES 300

typedef struct {
    map_node node;
    robots *rules;
} parsed_rules;

usec permission_expiry(const host *h, uint32_t origin)
{
    usec fetched = host_origin(&h->record, origin)->robots_at;
    if (h->settings.ignores_robots)
        return NEVER;
    if (fetched && (host_origin(&h->record, origin)->flags & ORIGIN_STALE))
        return 1;
    /* Under a pause of a day, rules that last a day would never let a page through. */
    return fetched ? fetched + MAX(DAY, 2 * pace_pause(&h->record.pace, h->settings.delay)) : 0;
}

static void apply_crawl_delay(permissions *p, host *h, uint32_t origin, usec delay)
{
    host_origin(&h->record, origin)->crawl_delay = delay;
    usec longest = 0;
    BUF_EACH (h->record.origins, const origin_record, o)
        longest = MAX(longest, o->crawl_delay);
    if (longest == h->record.pace.crawl_delay)
        return;
    h->record.pace.crawl_delay = longest;
    hosts_note_longer_pause(p->hosts, h);
    hosts_recall(p->hosts, h);
}

static void release(permissions *p, map_node *node)
{
    if (!node)
        return;
    parsed_rules *entry = OWNER_OF(node, parsed_rules, node);
    p->bytes -= sizeof *entry + robots_memory(entry->rules);
    map_remove(&p->parsed, node);
    robots_free(entry->rules);
    free(entry);
}

static const robots *load_rules(permissions *p, host *h, uint32_t origin)
{
    map_node *node = map_find(&p->parsed, h->node.key + origin);
    if (node)
        return OWNER_OF(node, parsed_rules, node)->rules;
    while (p->bytes > (size_t)p->env->settings->memory / 16)
        release(p, p->parsed.oldest);
    parsed_rules *entry = mem_zeroed(sizeof *entry);
    span file = h->settings.ignores_robots ? SPAN("") : robots_file_get(p->env->txn, h->node.key, origin);
    entry->rules = robots_parse(file, p->env->settings->token);
    p->bytes += sizeof *entry + robots_memory(entry->rules);
    map_add(&p->parsed, &entry->node, h->node.key + origin);
    /* Here, and not only when the file arrives, because another token may mean another delay. */
    if (permission_expiry(h, origin))
        apply_crawl_delay(p, h, origin, robots_crawl_delay(entry->rules));
    return entry->rules;
}

void permissions_release(permissions *p, const host *h)
{
    for (uint32_t origin = 0; origin < host_origin_count(&h->record); origin++)
        release(p, map_find(&p->parsed, h->node.key + origin));
}

void permissions_release_all(permissions *p)
{
    while (p->parsed.oldest)
        release(p, p->parsed.oldest);
}

verdict permission_judge(permissions *p, host *h, uint32_t origin, const url *u, buf *detail)
{
    robots_verdict v = robots_check(load_rules(p, h, origin), url_request_target(u));
    if (v.allowed)
        return (verdict){0};
    detail->len = 0;
    buf_printf(detail, "line %u: %.*s", v.line, SPAN_ARG(span_first(v.rule, SHOWN_RULE_BYTES)));
    return (verdict){SKIP_ROBOTS, buf_span(detail)};
}

span permission_sitemaps(permissions *p, host *h, uint32_t origin)
{
    return robots_sitemaps(load_rules(p, h, origin));
}

static bool has_same_signal(const permissions *p, span old_file, span new_file)
{
    robots *old = robots_parse(old_file, p->env->settings->token),
           *new = robots_parse(new_file, p->env->settings->token);
    bool is_same = span_equal(robots_content_signal(old), robots_content_signal(new));
    robots_free(old);
    robots_free(new);
    return is_same;
}

void permission_install(permissions *p, host *h, uint32_t origin, span file, usec fetched_at)
{
    txn *t = p->env->txn;
    origin_record *o = host_origin(&h->record, origin);
    if (!span_equal(robots_file_get(t, h->node.key, origin), file)) {
        if (o->robots_at)
            tasks_add_judge(t, skip_domain_of(host_domain_id(h)));
        if (o->robots_at && !has_same_signal(p, robots_file_get(t, h->node.key, origin), file))
            robots_note_new_wishes(t, h->node.key, origin, fetched_at + (p->env->wall - p->env->now));
        robots_file_put(t, h->node.key, origin, file);
        hosts_recall(p->hosts, h); /* What it has been fed was allowed by the old rules. */
    }
    o->robots_at = fetched_at;
    o->flags &= ~(unsigned)ORIGIN_STALE;
    hosts_touch(p->hosts, h);
    permissions_release(p, h);
    load_rules(p, h, origin);
}
