/* A cluster is one crawl: through kills, handovers, snapshots and a journal that goes back, every URL ends as
 * it does on one machine, and no pause is broken. */
#include "dedup/keys.h"
#include "tests/simulation/cluster.h"

#define SEEDS 200
#define HOSTS 8
#define PAGES 6
#define DELAY (100 * MILLISECOND)
#define CRAWL_DELAY SECOND
enum { SLOW_HOST = 1, BORROWING_HOST, TRAP_HOST = HOSTS, BUDGET_HOST, FOREIGN_HOST, SHOP };

#define FIRST_SETTINGS                                                                                       \
    "{'delay':'0.1','address-delay':'0','retries':'1','memory':'64M','scope':'domain','max-depth':'2','"     \
    "types':'text','exclude':['/5$'],'hosts':{'h9.test':{'max-pages':'2'}}}"
#define WIDER_SETTINGS "{'max-depth':'4','types':'all','exclude':null,'hosts':{'h9.test':{'max-pages':'4'}}}"

typedef struct {
    host_id host;
    usec start, end;
    bool is_slow, is_page;
} logged_request;

static uint64_t seed, version;
static buf requests;

static uint64_t noise(const job *j, uint64_t which, uint64_t below)
{
    return hash_of(j->url.text, seed * 100 + which) % below;
}

static void link_at_random(const job *j, reply *out)
{
    for (uint64_t i = 0; i < 4; i++) {
        int page = (int)noise(j, i, PAGES), host = (int)noise(j, 10 + i, HOSTS);
        uint64_t kind = noise(j, 20 + i, 12);
        if (kind < 4)
            reply_link(out, "/%d", page);
        else if (kind < 8)
            reply_link(out, "http://h%d.test/%d", host, page);
        else if (kind < 9)
            reply_link(out, "http://s%d.h%d.test/%d", page % 2, SHOP, page % 3);
        else
            reply_link(out, "http://h%d.test/%s%d", kind < 10 ? FOREIGN_HOST : host,
                       kind < 11 ? "private" : "picture", page % 2);
    }
}

static void answer_page(const job *j, reply *out)
{
    static char location[64];
    int host = host_number(j), page = page_number(j);
    uint64_t fate = page && j->url.host.ptr[0] == 'h' && host < HOSTS ? noise(j, 30, 16) : UINT64_MAX;
    snprintf(location, sizeof location, "http://h%d.test/0", (int)noise(j, 31, HOSTS));
    out->keeps_markup = true;
    out->content += version * noise(j, 32, 2);
    if (strstr(j->text, "picture"))
        out->type = "image/png";
    else if (fate < 3)
        *out = (reply){fate == 0   ? 404
                       : fate == 1 ? 500
                                   : 301,
                       .took = out->took, .location = fate == 2 ? location : NULL};
    else if (host == TRAP_HOST)
        reply_link(out, "/calendar/%d/01",
                   j->url.path.len > 2 ? (int)strtol(j->url.path.ptr + 10, NULL, 10) + 1 : 2029);
    else if (host != BUDGET_HOST)
        link_at_random(j, out);
    for (int i = 1; host == BUDGET_HOST && !page && i < 8; i++)
        reply_link(out, "/%d", i);
}

static void random_web(world *w, const job *j, reply *out)
{
    bool is_own = j->url.host.ptr[0] == 'h';
    out->took = (usec)(1 + chance(300)) * MILLISECOND;
    logged_request entry = {j->host, w->clock.steady, w->clock.steady + out->took,
                            is_own && host_number(j) == SLOW_HOST, j->kind == JOB_PAGE};
    BUF_PUSH(&requests, entry);
    if (j->kind == JOB_PAGE)
        answer_page(j, out);
    else if (is_own && host_number(j) == BORROWING_HOST)
        *out = (reply){301, .took = out->took, .location = "http://h0.test/robots.txt"};
    else
        out->robots = entry.is_slow ? "User-agent: *\nDisallow: /private\nCrawl-delay: 1\n"
                                    : "User-agent: *\nDisallow: /private\n";
}

static void give(world *w, order_kind kind, const char *json)
{
    error err;
    json_t *values = json_of(json);
    require(execute_whole(&w->executor, (order){kind, .settings = kind == ORDER_CONFIGURE ? values : NULL},
                          &(order_result){0}, &err),
            "%s", err.text);
    require(replica_commit(w->executor.replica, &err), "%s", err.text);
    json_decref(values);
}

static void sow(world *w)
{
    for (int host = 0; host <= SHOP; host++)
        if (host != FOREIGN_HOST)
            world_seed(w, 0, "http://h%d.test/0", host);
    require(replica_commit(w->executor.replica, &(error){""}), "it cannot be sown");
}

static int compare_requests(const void *first, const void *second)
{
    const logged_request *a = first, *b = second;
    return a->host != b->host ? (a->host > b->host) - (a->host < b->host)
                              : (a->start > b->start) - (a->start < b->start);
}

/* Gives how many were for pages. A request that a kill cut short ended then. */
static size_t check_pauses(bool had_kills)
{
    size_t pages = 0;
    qsort(requests.ptr, BUF_COUNT(requests, logged_request), sizeof(logged_request), compare_requests);
    BUF_EACH (requests, const logged_request, r) {
        const logged_request *before = (const char *)r > requests.ptr && r[-1].host == r->host ? r - 1 : NULL;
        /* A kill may take the only word of a Crawl-delay with it, but then robots.txt is asked for first. */
        usec pause = r->is_slow && (r->is_page || !had_kills) ? CRAWL_DELAY : DELAY;
        require(!before || r->start >= (had_kills ? before->start : before->end) + pause,
                "seed %llu: a broken pause", (unsigned long long)seed);
        pages += r->is_page;
    }
    requests.len = 0;
    return pages;
}

static void describe(world *w, const url_key *key, buf *out)
{
    txn *t = frontier_txn(w->frontier);
    url_record r;
    skip_entry skipped = {0};
    fetch_record fetch;
    url_record_get(t, key, &r);
    if (r.state == URL_SKIPPED)
        skip_entry_get(t, &r, &skipped);
    fetch_record_get(t, url_record_shown(&r), &fetch);
    out->len = 0;
    buf_printf(out, "%.*s%.*s %s %s depth %u status %d body ", SPAN_ARG(skipped.url), SPAN_ARG(fetch.url),
               url_state_name(r.state), skip_name(skipped.reason), r.depth, fetch.status);
    buf_add_hex(out, span_first(sha256_span(&fetch.sha256), 4));
}

static void compare_urls_of(world *w, world *alone, simulated_cluster *c)
{
    buf wanted = {0}, got = {0};
    for (scan urls = scan_prefix(TABLE_URLS, SPAN("")); scan_next(frontier_txn(w->frontier), &urls);) {
        url_key key = url_key_from(scan_key(&urls));
        describe(alone, &key, &wanted);
        describe(&c->holders[host_slot(url_key_host(&key))]->world, &key, &got);
        require(strcmp(buf_text(&wanted), buf_text(&got)) == 0,
                "seed %llu: one machine has '%s', and the cluster '%s'", (unsigned long long)seed, wanted.ptr,
                got.ptr);
    }
    buf_free(&wanted);
    buf_free(&got);
}

static simulated_node *any_running(simulated_cluster *c)
{
    simulated_node *n = &c->nodes[chance(NODES)];
    return n->world.frontier ? n : c->nodes;
}

/* The first node is never killed, so that there is one to give orders to. */
static void upset(simulated_cluster *c, bool kills)
{
    simulated_node *n = &c->nodes[1 + chance(NODES - 1)];
    uint64_t luck = chance(16);
    if (luck < 2 && kills) {
        (n->world.frontier ? cluster_kill : cluster_revive)(n);
    } else if (luck == 2) {
        n->is_wanted = !n->is_wanted;
    } else if (luck == 3) {
        c->ring_seed = chance(1000000);
    } else if (luck == 4 && kills) {
        cluster_rewind(c, chance(60));
    } else if (luck == 5 && n->world.frontier) {
        for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
            if (n->slots[slot].phase == SLOT_HELD && frontier_slot_counts(n->world.frontier)[slot].records)
                frontier_restate(n->world.frontier, slot,
                                 replica_membership(n->world.executor.replica)->cursors[slot]);
    }
}

static void run_upset(simulated_cluster *c, uint64_t ticks, bool kills)
{
    for (; ticks; ticks--) {
        upset(c, kills);
        cluster_tick(c);
    }
}

static void run_to_the_end(simulated_cluster *c)
{
    for (simulated_node *n = c->nodes; n < c->nodes + NODES; n++)
        if (!n->world.frontier)
            cluster_revive(n);
    for (int idle = 0, ticks = 0; idle < 2; idle = cluster_tick(c) ? idle + 1 : 0)
        require(++ticks < 2000, "seed %llu: it never ends", (unsigned long long)seed);
}

static void compare_crawls(world *alone, simulated_cluster *c)
{
    compare_urls_of(alone, alone, c);
    for (int i = 0; i < NODES; i++)
        compare_urls_of(&c->nodes[i].world, alone, c);
}

static void try_seed(void)
{
    bool kills = seed % 4;
    world alone = {random_web, .places = 16}, model = alone;
    version = 0;
    world_open(&alone, FIRST_SETTINGS);
    sow(&alone);
    world_run(&alone, (usec)chance(4000) * MILLISECOND);
    world_restart(&alone, false, 0, WIDER_SETTINGS);
    require(world_run(&alone, HOUR), "one machine never ends");
    check_pauses(false);

    simulated_cluster *c = cluster_open(&model, FIRST_SETTINGS);
    sow(&any_running(c)->world);
    run_upset(c, chance(15), kills);
    world *steering = &any_running(c)->world;
    json_t *wider = json_of(WIDER_SETTINGS);
    share_settings(steering->executor.replica, wider);
    require(replica_commit(steering->executor.replica, &(error){""}), "it cannot be steered");
    json_decref(wider);
    run_upset(c, chance(25), kills);
    run_to_the_end(c);
    check_pauses(kills);
    compare_crawls(&alone, c);

    version = 1;
    give(&alone, ORDER_RECRAWL, "{}");
    require(world_run(&alone, HOUR), "one machine's recrawl never ends");
    size_t revisits = check_pauses(false);
    give(&any_running(c)->world, ORDER_RECRAWL, "{}");
    run_upset(c, chance(10), kills);
    run_to_the_end(c);
    size_t in_cluster = check_pauses(kills);
    require(in_cluster >= revisits, "seed %llu: %zu revisits, not %zu", (unsigned long long)seed, in_cluster,
            revisits);
    compare_crawls(&alone, c);

    cluster_rewind(c, chance(200));
    run_to_the_end(c);
    require(!check_pauses(true), "seed %llu: a journal that went back made work", (unsigned long long)seed);
    cluster_close(c);
    world_close(&alone);
}

START_TEST(every_url_ends_as_on_one_machine)
{
    for (seed = 0; seed < SEEDS; seed++)
        try_seed();
    buf_free(&requests);
}
END_TEST

/* One page links to many pages of a few subdomains, and to more subdomains than a domain may have. */
static void subdomains(world *w, const job *j, reply *out)
{
    (void)w;
    for (int i = 0; j->kind == JOB_PAGE && j->url.host.ptr[0] == 'h' && i < 1600; i++)
        reply_link(out, "http://s%d.h1.test/%d", i % 8, i);
}

START_TEST(a_domains_hosts_count_once_each_wherever_they_are_held)
{
    simulated_cluster *c =
        cluster_open(&(world){subdomains}, "{'delay':'0','scope':'domain','max-domain-pages':'1200'}");
    world_seed(&c->nodes[0].world, 0, "http://h1.test/");
    run_to_the_end(c);
    int64_t pages = 0;
    for (int i = 0; i < NODES; i++) {
        pages += world_totals(&c->nodes[i].world)->pages;
        ck_assert_int_eq(world_totals(&c->nodes[i].world)->skipped[SKIP_TRAP_HOSTS], 0);
    }
    ck_assert(pages >= 1200 && pages < 1500);
    cluster_close(c);
}
END_TEST

TESTS(every_url_ends_as_on_one_machine, a_domains_hosts_count_once_each_wherever_they_are_held)
