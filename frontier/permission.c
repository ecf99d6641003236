/* Each origin's robots.txt: asking for it, following its redirects, keeping it, and judging by it.
 *
 * A request for it is an errand. It runs on whichever host its URL names, under that host's pause,
 * and lives only in memory: after a crash the origin simply asks again. */
#include "frontier/journal.h"

#include "frontier/pace.h"

#include <utlist.h>

#define MOST_ROBOTS_REDIRECTS 5
#define SHOWN_RULE_BYTES 300
#define ANSWER_PATIENCE (20 * SECOND)

usec robots_expiry(const host *h, uint32_t origin)
{
    usec fetched = host_origin(&h->record, origin)->robots_at;
    if (h->settings.ignores_robots)
        return NEVER;
    /* Under a pause of a day, rules that last a day would never let a page through. */
    return fetched ? fetched + MAX(DAY, 2 * pace_pause(&h->record.pace, h->settings.delay)) : 0;
}

static void apply_crawl_delay(frontier *f, host *h, uint32_t origin, usec delay)
{
    host_origin(&h->record, origin)->crawl_delay = delay;
    usec longest = 0;
    BUF_EACH (h->record.origins, const origin_record, o)
        longest = MAX(longest, o->crawl_delay);
    if (longest == h->record.pace.crawl_delay)
        return;
    f->commit_due = f->now;
    h->record.pace.crawl_delay = longest;
    journal_host(f, h);
    host_touch(f, h);
    if (h->is_seated)
        host_recall(f, h);
}

static const robots *load_rules(frontier *f, host *h, uint32_t origin)
{
    origin_work *work = host_work(h, origin);
    if (!work->rules) {
        span file = h->settings.ignores_robots ? SPAN("") : robots_file_get(f->txn, h->node.key, origin);
        work->rules = robots_parse(file, f->settings->token);
        f->rules_bytes += robots_memory(work->rules);
        /* Here, and not only when the file arrives, because another token may mean another delay. */
        apply_crawl_delay(f, h, origin, robots_crawl_delay(work->rules));
    }
    return work->rules;
}

void robots_release(frontier *f, host *h)
{
    BUF_EACH (h->work, origin_work, work) {
        f->rules_bytes -= robots_memory(work->rules);
        robots_free(work->rules);
        work->rules = NULL;
    }
}

bool robots_are_heavy(const frontier *f)
{
    return f->rules_bytes > (size_t)f->settings->memory / 16;
}

verdict robots_judge(frontier *f, host *h, uint32_t origin, const url *u, buf *detail)
{
    robots_verdict v = robots_check(load_rules(f, h, origin), u->target);
    if (v.allowed)
        return (verdict){0};
    detail->len = 0;
    buf_printf(detail, "line %u: %.*s", v.line, SPAN_ARG(span_first(v.rule, SHOWN_RULE_BYTES)));
    return (verdict){SKIP_ROBOTS, buf_span(detail)};
}

void robots_run_errand(frontier *f, job *errand)
{
    host *runner = host_for(f, &errand->url);
    errand->host = runner->node.key;
    DL_APPEND(runner->errands, errand);
    host_wake(f, runner);
}

/* The other node may die before it answers. So the origin only waits a while, and that counts as a try. */
static void ask_other_node(frontier *f, host *asker, uint32_t origin, job *errand)
{
    buf text = {0};
    origin_add_text(&asker->record, origin, &text);
    buf_add_text(&text, "/robots.txt");
    journal_ask(f, buf_span(&text), errand);
    origin_record *o = host_origin(&asker->record, origin);
    errand->record.failure = FAILURE_TIMEOUT;
    if (o->failures++ > f->settings->retries + MOST_ROBOTS_REDIRECTS)
        origin_note_trouble(f, asker, origin, errand);
    else
        origin_wait_until(f, asker, origin, f->now + ANSWER_PATIENCE);
    o->trouble_with_robots = true;
    buf_free(&text);
    job_free(errand);
}

static void send_errand(frontier *f, host *asker, uint32_t origin, job *errand)
{
    errand->for_host = asker->node.key;
    errand->for_origin = origin;
    if (!slot_is_ours(f, asker->node.key)) {
        job_free(errand);
    } else if (!slot_is_ours(f, named_host(f, errand->url.host))) {
        ask_other_node(f, asker, origin, errand);
    } else {
        host_work(asker, origin)->awaits_robots = true;
        robots_run_errand(f, errand);
    }
}

void robots_request(frontier *f, host *h, uint32_t origin)
{
    buf text = {0};
    origin_add_text(&h->record, origin, &text);
    job *errand = mem_checked(job_new(JOB_ROBOTS, buf_span(&text), SPAN("/robots.txt")));
    errand->attempts = host_origin(&h->record, origin)->failures;
    send_errand(f, h, origin, errand);
    buf_free(&text);
}

void robots_offer_sitemaps(frontier *f, host *h, uint32_t origin)
{
    buf source = {0}, target = {0};
    origin_add_text(&h->record, origin, &source);
    buf_add_text(&source, "/robots.txt");
    offer o = {.discovery = {.flags = FOUND_AS_SITEMAP, .depth = 1, .via_url = buf_span(&source)}};
    url base;
    url_view(buf_span(&source), &base);
    /* A host that is visited only for an asset, or for one corner, may have sitemaps without end. */
    if ((h->record.flags & HOST_SEEDED) || scope_covers(f, &base)) {
        for (span list = robots_sitemaps(load_rules(f, h, origin)); list.len; target.len = 0)
            if (url_parse(span_cut(&list, '\n'), &base, NULL, &target) == URL_OK &&
                url_view(buf_span(&target), &o.url))
                frontier_admit(f, &o);
    }
    o.discovery = (discovery){.flags = FOUND_AS_ASSET, .via_url = buf_span(&source)};
    if (f->settings->tdmrep && url_parse(SPAN(TDMREP_PATH), &base, NULL, &target) == URL_OK &&
        url_view(buf_span(&target), &o.url))
        frontier_admit(f, &o);
    buf_free(&source);
    buf_free(&target);
}

static void install(frontier *f, host *h, uint32_t origin, span file, span host_name)
{
    origin_record *o = host_origin(&h->record, origin);
    bool has_changed = !span_equal(robots_file_get(f->txn, h->node.key, origin), file);
    if (has_changed && o->robots_at)
        chore_judge_domain(f, skip_domain_of(named_domain(f, host_name)));
    o->robots_at = f->now;
    if (has_changed)
        robots_file_put(f->txn, h->node.key, origin, file);
    origin_note_reply(f, h, origin, o->trouble_with_robots || failure_is_unreached(o->trouble));
    robots_release(f, h);
    load_rules(f, h, origin);
    if (has_changed && h->is_seated) /* What it has been fed was allowed by the old rules. */
        host_recall(f, h);
    robots_offer_sitemaps(f, h, origin);
}

static void take_answer(frontier *f, host *asker, const job *j, span file)
{
    install(f, asker, j->for_origin, file, span_of(asker->record.name));
    /* http://a/robots.txt often leads to https://www.a/robots.txt, which then need not be asked twice. */
    if (j->discovery.hops && j->host == j->for_host && span_equal(j->url.target, SPAN("/robots.txt")) &&
        host_origin_count(&asker->record) < 8) {
        uint32_t twin = host_origin_for(f, asker, &j->url);
        if (twin != j->for_origin)
            install(f, asker, twin, file, j->url.host);
    }
}

void robots_settle(frontier *f, const job *j)
{
    if (j->asker.len)
        journal_answer(f, j);
    host *asker = j->asker.len ? NULL : host_find(f, j->for_host);
    if (!asker)
        return;
    const fetch_record *r = &j->record;
    host_work(asker, j->for_origin)->awaits_robots = false;
    bool is_redirect = status_is_redirect(r->status);
    job *hop = is_redirect && j->discovery.hops < MOST_ROBOTS_REDIRECTS && r->location.len <= URL_MOST_BYTES
                   ? job_new(JOB_ROBOTS, r->location, SPAN(""))
                   : NULL;
    if (hop) {
        hop->discovery.hops = j->discovery.hops + 1;
        host_origin(&asker->record, j->for_origin)->flags |= ORIGIN_ANSWERED;
        send_errand(f, asker, j->for_origin, hop);
    } else if (status_is_success(r->status) && !r->failure) {
        take_answer(f, asker, j, buf_span(&j->body));
    } else if (r->status >= 300 && !status_is_transient(r->status)) {
        take_answer(f, asker, j, SPAN("")); /* RFC 9309 calls it unavailable, which means open. */
    } else {
        origin_note_trouble(f, asker, j->for_origin, j);
    }
    host_wake(f, asker);
}

void robots_drop_errands(frontier *f, host *h)
{
    while (h->errands) {
        job *j = h->errands;
        DL_DELETE(h->errands, j);
        /* A host that is parked for its own pause has nothing more to learn from this. */
        bool is_blameless = f->is_winding_down || j->for_host == j->host || !slot_is_ours(f, j->host);
        j->record.failure = is_blameless ? FAILURE_WITHDRAWN : FAILURE_TIMEOUT;
        robots_settle(f, j);
        job_free(j);
    }
}
