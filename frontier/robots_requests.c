#include "frontier/robots_requests.h"

#define MOST_ROBOTS_REDIRECTS 5
#define MOST_TWINS 8
#define MOST_MISSING_ISSUERS 3
#define ANSWER_LIFE HOUR
#define MOST_UNSENT 1000
/* How long an origin waits for another frontier, which may die before it answers; or for a host that is
 * swamped. */
#define PATIENCE (20 * SECOND)

typedef struct {
    host *host; /* NULL if another frontier holds it, which knows it by `url`. */
    uint32_t origin, hops;
    char *url;
    bool wants_issuer;
} asker;

typedef struct {
    map_node node;
    buf askers;
    usec answered_at;
    int status;
    buf location, file;
} lookup;

static void ask(robots_requests *r, asker a, span url_text);

static lookup *find_lookup(const robots_requests *r, const map *among, span url_text)
{
    map_node *node = map_find(among, hash_of(url_text, r->seed));
    return node ? OWNER_OF(node, lookup, node) : NULL;
}

static void free_lookup(lookup *l)
{
    BUF_EACH (l->askers, asker, a)
        free(a->url);
    buf_free(&l->askers);
    buf_free(&l->location);
    buf_free(&l->file);
    free(l);
}

static void install(robots_requests *r, host *h, uint32_t origin, span file, usec time, bool brings_sitemaps)
{
    permission_install(r->permissions, h, origin, file, time);
    const origin_record *o = host_origin(&h->record, origin);
    parking_note_reply(r->parking, h, origin, o->trouble_with_robots || failure_is_unreached(o->trouble));
    if (brings_sitemaps)
        offers_bring_sitemaps(r->routes, h, origin);
}

/* RFC 9309 calls a robots.txt unavailable after most 4xx, and that means open. */
static bool gives_rules(const robots_answer *answer)
{
    return status_is_success(answer->status) || answer->failure == FAILURE_CHALLENGE
               ? !answer->failure
               : answer->status >= 300 && !status_is_transient(answer->status);
}

static void distrust(robots_requests *r, host *h, uint32_t origin)
{
    host_origin(&h->record, origin)->issuers_asked = 0;
    parking_note_trouble(
        r->parking, h, origin,
        &(fetch_record){.failure = FAILURE_CERTIFICATE,
                        .detail =
                            SPAN("its issuer is unknown, and none that it names could be had and trusted")},
        true);
}

void robots_request_issuer(robots_requests *r, host *h, uint32_t origin, span url_text)
{
    if (host_origin(&h->record, origin)->issuers_asked++ < MOST_MISSING_ISSUERS)
        ask(r, (asker){h, origin, .hops = 1, .wants_issuer = true}, url_text);
    else
        distrust(r, h, origin);
}

/* The origin's next request then simply goes again. */
static void take_issuer(robots_requests *r, asker a, const robots_answer *answer)
{
    if (status_is_success(answer->status) && !answer->failure && r->on_issuer)
        r->on_issuer(r->issuer_context, answer->file);
    else if (!answer->failure || failure_blame(answer->failure) != BLAME_NOBODY)
        distrust(r, a.host, a.origin);
    else
        host_origin(&a.host->record, a.origin)->issuers_asked--;
}

static void deliver(robots_requests *r, asker a, const robots_answer *answer, span detail, usec time)
{
    if (!a.host) {
        url theirs;
        if (url_view(span_of(a.url), &theirs))
            env_tell(r->env,
                     &(frontier_event){EVENT_ANSWERED, host_slot(env_host_id(r->env, &theirs)),
                                       .robots = {theirs.text, a.hops, .answer = *answer, a.wants_issuer}});
        return;
    }
    hosts_wake(r->hosts, a.host);
    url target;
    if (status_is_redirect(answer->status) && a.hops < MOST_ROBOTS_REDIRECTS &&
        answer->location.len <= URL_MOST_BYTES && url_view(answer->location, &target)) {
        host_origin(&a.host->record, a.origin)->flags |= ORIGIN_ANSWERED;
        a.hops++;
        ask(r, a, answer->location);
    } else if (a.wants_issuer) {
        take_issuer(r, a, answer);
    } else if (answer->failure == FAILURE_CERTIFICATE && answer->location.len) {
        robots_request_issuer(r, a.host, a.origin, answer->location);
    } else if (gives_rules(answer)) {
        install(r, a.host, a.origin, status_is_success(answer->status) ? answer->file : SPAN(""), time, true);
    } else {
        parking_note_trouble(
            r->parking, a.host, a.origin,
            &(fetch_record){.failure = answer->failure, .detail = detail, .status = answer->status}, true);
    }
}

/* The wait counts as a try, so that it does not go on for ever. */
static void ask_holder(robots_requests *r, asker a, const url *u)
{
    buf own = {0};
    origin_add_robots_url(&a.host->record, a.origin, &own);
    env_tell(r->env,
             &(frontier_event){EVENT_ASKED, host_slot(env_host_id(r->env, u)),
                               .robots = {buf_span(&own), a.hops, u->text, .is_issuer = a.wants_issuer}});
    buf_free(&own);
    origin_record *o = host_origin(&a.host->record, a.origin);
    if (o->failures++ > r->env->settings->retries + MOST_ROBOTS_REDIRECTS)
        parking_note_trouble(r->parking, a.host, a.origin, &(fetch_record){.failure = FAILURE_TIMEOUT}, true);
    else
        origin_wait_until(r->hosts, a.host, a.origin, r->env->now + PATIENCE);
    o->trouble_with_robots = true;
}

/* A host that gets request after request on behalf of others has its own Crawl-delay read. */
static void ask_for_own_rules(robots_requests *r, host *runner, const url *u)
{
    if (urgent_count(r->urgent, runner) < 2 || host_origin_count(&runner->record) >= MOST_TWINS)
        return;
    uint32_t origin = hosts_make_origin(r->hosts, runner, u);
    const origin_record *o = host_origin(&runner->record, origin);
    if (!o->awaits_robots && permission_expiry(runner, origin) <= r->env->now &&
        origin_ready_at(r->env, o) <= r->env->now)
        robots_request(r, runner, origin);
}

static void join_request(robots_requests *r, asker a, const url *u)
{
    lookup *l = find_lookup(r, &r->open, u->text);
    host *runner = hosts_make(r->hosts, u);
    if (!l && a.hops && urgent_count(r->urgent, runner) >= MOST_UNSENT) {
        if (a.host)
            origin_wait_until(r->hosts, a.host, a.origin,
                              r->env->now + MOST_UNSENT * MAX(runner->settings.delay, MILLISECOND));
        return;
    }
    if (a.host) {
        host_origin(&a.host->record, a.origin)->awaits_robots = true;
        a.host->pins++;
    }
    a.url = a.host ? NULL : span_copy(span_of(a.url));
    if (l) {
        BUF_PUSH(&l->askers, a);
        return;
    }
    l = mem_zeroed(sizeof *l);
    BUF_PUSH(&l->askers, a);
    map_add(&r->open, &l->node, hash_of(u->text, r->seed));
    job *j = mem_checked(job_new(JOB_ROBOTS, u->text, SPAN("")));
    j->host = runner->node.key;
    j->attempts = a.hops ? 0 : host_origin(&runner->record, a.origin)->failures;
    urgent_add(r->urgent, runner, j, runner == a.host);
    if (runner != a.host)
        ask_for_own_rules(r, runner, u);
}

static void ask(robots_requests *r, asker a, span url_text)
{
    url u;
    if (!url_view(url_text, &u) || (a.host && !env_holds(r->env, a.host->node.key)))
        return;
    const lookup *known = a.hops ? find_lookup(r, &r->answered, url_text) : NULL;
    if (known && r->env->now < known->answered_at + ANSWER_LIFE)
        deliver(
            r, a,
            &(robots_answer){known->status, FAILURE_NONE, buf_span(&known->location), buf_span(&known->file)},
            SPAN(""), known->answered_at);
    else if (env_holds(r->env, env_host_id(r->env, &u)))
        join_request(r, a, &u);
    else if (a.host)
        ask_holder(r, a, &u);
}

void robots_request(robots_requests *r, host *h, uint32_t origin)
{
    buf text = {0};
    origin_add_robots_url(&h->record, origin, &text);
    ask(r, (asker){h, origin}, buf_span(&text));
    buf_free(&text);
}

static void forget_answer(robots_requests *r, lookup *l)
{
    r->answered_bytes -= sizeof *l + l->location.cap + l->file.cap;
    map_remove(&r->answered, &l->node);
    free_lookup(l);
}

static void remember_answer(robots_requests *r, const job *j, const robots_answer *answer)
{
    lookup *l = find_lookup(r, &r->answered, j->url.text);
    if (l)
        forget_answer(r, l);
    while (r->answered_bytes > (size_t)r->env->settings->memory / 64)
        forget_answer(r, OWNER_OF(r->answered.oldest, lookup, node));
    l = mem_zeroed(sizeof *l);
    *l = (lookup){.answered_at = r->env->now, .status = answer->status};
    buf_add(&l->location, answer->location);
    buf_add(&l->file, answer->file);
    r->answered_bytes += sizeof *l + l->location.cap + l->file.cap;
    map_add(&r->answered, &l->node, hash_of(j->url.text, r->seed));
}

/* What a redirect has led to may be the robots.txt of the host that served it, which then need not ask.
 * http://a/robots.txt often leads to https://www.a/robots.txt. */
static void keep_for_runner(robots_requests *r, const job *j, const robots_answer *answer, bool is_for_others)
{
    host *runner = hosts_make(r->hosts, &j->url);
    if (!span_equal(j->url.target, SPAN("/robots.txt")) || status_is_redirect(answer->status) ||
        host_origin_count(&runner->record) >= MOST_TWINS)
        return;
    uint32_t origin = hosts_make_origin(r->hosts, runner, &j->url);
    if (host_origin(&runner->record, origin)->robots_at != r->env->now)
        install(r, runner, origin, answer->file, r->env->now,
                !is_for_others || (runner->record.flags & HOST_SEEDED));
}

static void end_request(robots_requests *r, const job *j, failure for_others)
{
    lookup *l = find_lookup(r, &r->open, j->url.text);
    map_remove(&r->open, &l->node);
    robots_answer answer = {j->record.status, j->record.failure, j->record.location, buf_span(&j->body)};
    bool is_for_others = false;
    BUF_EACH (l->askers, asker, a) {
        bool is_own = a->host && a->host->node.key == j->host;
        is_for_others |= !is_own;
        if (a->host) {
            host_origin(&a->host->record, a->origin)->awaits_robots = false;
            a->host->pins--;
        }
        answer.failure = is_own ? j->record.failure : for_others;
        deliver(r, *a, &answer, j->record.detail, r->env->now);
    }
    free_lookup(l);
    if (gives_rules(&answer) && is_for_others)
        remember_answer(r, j, &answer);
    if (gives_rules(&answer))
        keep_for_runner(r, j, &answer, is_for_others);
}

void robots_settle(robots_requests *r, const job *j)
{
    end_request(r, j, j->record.failure);
}

void robots_drop(robots_requests *r, job *j, bool blameless)
{
    /* A host that is parked for its own pause has nothing more to learn from this. */
    j->record.failure = FAILURE_WITHDRAWN;
    end_request(r, j, blameless ? FAILURE_WITHDRAWN : FAILURE_TIMEOUT);
    job_free(j);
}

/* One for a slot that is not held is old. The origin that asked has then given up, and asks again. */
void robots_take_event(robots_requests *r, const frontier_event *e)
{
    url asking;
    if (!url_view(e->robots.asker, &asking) || !slots_have(&r->env->held, e->slot % SLOT_COUNT))
        return;
    if (e->kind == EVENT_ASKED) {
        asker a = {.hops = MAX(e->robots.hops, 1), .url = span_copy(asking.text), e->robots.is_issuer};
        ask(r, a, e->robots.url);
        free(a.url);
        return;
    }
    asker a = {hosts_find(r->hosts, env_host_id(r->env, &asking)), .hops = e->robots.hops,
               .wants_issuer = e->robots.is_issuer};
    if (a.host && (a.origin = origin_of_url(&a.host->record, &asking)) != NO_ORIGIN &&
        (a.wants_issuer || permission_expiry(a.host, a.origin) <= r->env->now)) {
        origin_wait_until(r->hosts, a.host, a.origin, 0);
        deliver(r, a, &e->robots.answer, SPAN(""), r->env->now);
    }
}

void robots_requests_free(robots_requests *r)
{
    for (map_node *node; (node = r->open.oldest); free_lookup(OWNER_OF(node, lookup, node)))
        map_remove(&r->open, node);
    while (r->answered.oldest)
        forget_answer(r, OWNER_OF(r->answered.oldest, lookup, node));
}
