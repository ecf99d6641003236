#include "fetch/resolver.h"

#include "base/digest.h"
#include "base/map.h"
#include "fetch/watches.h"
#include "url/host.h"

#include <ares.h>
#include <pthread.h>
#include <sys/stat.h>
#include <utlist.h>

/* Replies share one socket, whose buffer drops a large burst. A lookup that is slow to be answered
 * is no part of a burst, so after SLOW it stops holding up the others. */
#define MOST_FRESH 48
#define MOST_IN_FLIGHT 1000
#define SLOW (200 * MILLISECOND)
#define TICK_MS 50
#define TIMEOUT_MS 2000
#define TRIES 2
#define CONFIG_FILE "/etc/resolv.conf"

#define SHORTEST_LIFE (2 * SECOND) /* A TTL of 0 must still be good for the request that asked. */
#define LONGEST_LIFE DAY
#define MISSING_LIFE (2 * SECOND)
#define MOST_CACHED 50000

typedef struct lookup {
    struct lookup *prev, *next;
    resolver *resolver;
    uint64_t ticket;
    usec fresh_until; /* 0 once it is no longer among the fresh. */
    /* A and AAAA are asked apart, since c-ares reports success if either has it. */
    struct query {
        struct lookup *whole;
        dns_answer answer;
    } queries[2];
    unsigned unanswered;
    bool was_cancelled;
    char name[];
} lookup;

typedef struct {
    map_node node;
    dns_answer answer;
    usec expires;
} cached;

struct resolver {
    const settings *settings;
    dns_listener *listener;
    void *context;
    ares_channel channel;
    uint64_t config_stamp; /* Of resolv.conf, as the channel has read it. */
    usec next_config_check;
    watches *sockets;
    uv_async_t doorbell;
    uv_timer_t tick;
    int open_handles;
    pthread_mutex_t lock;
    lookup *asked; /* Under the lock. */
    lookup *waiting, *fresh;
    unsigned fresh_count, in_flight;
    uint64_t seed;
    map cache;
};

static void forget(resolver *r, map_node *node)
{
    map_remove(&r->cache, node);
    free(OWNER_OF(node, cached, node));
}

static void remember(resolver *r, const char *name, const dns_answer *answer)
{
    uint64_t key = hash_of(span_of(name), r->seed);
    map_node *old = map_find(&r->cache, key);
    if (old || map_count(&r->cache) >= MOST_CACHED)
        forget(r, old ? old : r->cache.oldest);
    cached *entry = mem_zeroed(sizeof *entry);
    *entry = (cached){.answer = *answer, .expires = clock_steady() + answer->lifetime};
    map_add(&r->cache, &entry->node, key);
}

static bool answer_at_once(const resolver *r, span name, dns_answer *answer)
{
    *answer = (dns_answer){.lifetime = LONGEST_LIFE};
    address_list *list = &answer->addresses;
    list->count = host_is_address(name) && address_parse(name, &list->items[0]);
    if (list->count || settings_resolve(r->settings, name, list))
        return true;
    if (host_is_localhost(name)) {
        address_parse(SPAN("127.0.0.1"), &list->items[0]);
        address_parse(SPAN("::1"), &list->items[1]);
        list->count = 2;
        return true;
    }
    map_node *node = map_find(&r->cache, hash_of(name, r->seed));
    if (!node)
        return false;
    const cached *entry = OWNER_OF(node, cached, node);
    *answer = entry->answer;
    answer->lifetime = entry->expires - clock_steady();
    return answer->lifetime > entry->answer.lifetime / 4;
}

static dns_answer answer_from(int status, const struct ares_addrinfo *result)
{
    static const dns_answer missing = {.failure = FAILURE_NO_ADDRESS, .lifetime = MISSING_LIFE};
    if (status != ARES_SUCCESS)
        return status == ARES_ENOTFOUND || status == ARES_ENODATA || status == ARES_EBADNAME
                   ? missing
                   : (dns_answer){.failure = FAILURE_DNS};
    dns_answer answer = {.lifetime = LONGEST_LIFE};
    for (const struct ares_addrinfo_cname *alias = result->cnames; alias; alias = alias->next)
        if (alias->ttl >= 0)
            answer.lifetime = MIN(answer.lifetime, alias->ttl * SECOND);
    address_list *list = &answer.addresses;
    for (const struct ares_addrinfo_node *node = result->nodes; node && list->count < MOST_ADDRESSES;
         node = node->ai_next) {
        answer.lifetime = MIN(answer.lifetime, node->ai_ttl * SECOND);
        list->count += address_from_socket(node->ai_addr, &list->items[list->count]);
    }
    answer.lifetime = MAX(answer.lifetime, SHORTEST_LIFE);
    return list->count ? answer : missing;
}

/* IPv4 first, with room left for one IPv6 address, since a machine may have only either. */
static dns_answer join_answers(dns_answer v4, dns_answer v6)
{
    if (v6.failure)
        return v4.failure == FAILURE_NO_ADDRESS ? v6 : v4;
    if (v4.failure) { /* This machine may not reach the others, so a failed query is soon made again. */
        v6.lifetime = v4.failure == FAILURE_DNS ? SHORTEST_LIFE : v6.lifetime;
        return v6;
    }
    address_list *list = &v4.addresses;
    list->count = MIN(list->count, MOST_ADDRESSES - 1);
    for (unsigned i = 0; i < v6.addresses.count && list->count < MOST_ADDRESSES; i++)
        list->items[list->count++] = v6.addresses.items[i];
    v4.lifetime = MIN(v4.lifetime, v6.lifetime);
    return v4;
}

static void age(resolver *r, lookup *l)
{
    if (!l->fresh_until)
        return;
    DL_DELETE(r->fresh, l);
    l->fresh_until = 0;
    r->fresh_count--;
}

static void on_answer(void *context, int status, int timeouts, struct ares_addrinfo *result)
{
    (void)timeouts;
    struct query *q = context;
    lookup *l = q->whole;
    resolver *r = l->resolver;
    q->answer = answer_from(status, result);
    l->was_cancelled |= status == ARES_EDESTRUCTION;
    if (result)
        ares_freeaddrinfo(result);
    if (--l->unanswered)
        return;
    age(r, l);
    r->in_flight--;
    if (l->was_cancelled) { /* The next channel takes it. */
        DL_PREPEND(r->waiting, l);
        return;
    }
    dns_answer answer = join_answers(l->queries[0].answer, l->queries[1].answer);
    if (answer.lifetime && l->queries[0].answer.failure != FAILURE_DNS)
        remember(r, l->name, &answer);
    r->listener(r->context, l->ticket, span_of(l->name), &answer);
    free(l);
}

static void ask_servers(resolver *r, lookup *l)
{
    l->unanswered = 2;
    l->was_cancelled = false;
    for (int v6 = 0; v6 < 2; v6++) {
        struct ares_addrinfo_hints hints = {
            .ai_flags = ARES_AI_NOSORT, .ai_family = v6 ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM};
        l->queries[v6].whole = l;
        ares_getaddrinfo(r->channel, l->name, NULL, &hints, on_answer, &l->queries[v6]);
    }
}

static void on_tick(uv_timer_t *timer);

static void start_waiting(resolver *r)
{
    usec now = clock_steady();
    while (r->fresh && r->fresh->fresh_until <= now)
        age(r, r->fresh);
    while (r->waiting && r->fresh_count < MOST_FRESH && r->in_flight < MOST_IN_FLIGHT) {
        lookup *l = r->waiting;
        DL_DELETE(r->waiting, l);
        DL_APPEND(r->fresh, l);
        l->fresh_until = now + SLOW;
        r->fresh_count++;
        r->in_flight++;
        ask_servers(r, l);
    }
    if (r->in_flight && !uv_is_active((uv_handle_t *)&r->tick))
        uv_timer_start(&r->tick, on_tick, TICK_MS, 0);
}

static void on_tick(uv_timer_t *timer)
{
    resolver *r = timer->data;
    ares_process_fd(r->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
    start_waiting(r);
}

static void on_socket_ready(void *context, int fd, int events)
{
    resolver *r = context;
    ares_process_fd(r->channel, events & UV_READABLE ? fd : ARES_SOCKET_BAD,
                    events & UV_WRITABLE ? fd : ARES_SOCKET_BAD);
    start_waiting(r);
}

static void on_socket_state(void *context, ares_socket_t fd, int readable, int writable)
{
    resolver *r = context;
    if (readable || writable)
        watches_want(r->sockets, fd, (readable ? UV_READABLE : 0) | (writable ? UV_WRITABLE : 0), r);
    else
        watches_forget(r->sockets, fd);
}

static bool open_channel(resolver *r, ares_channel *channel, error *err)
{
    /* No search domains: a name from the web must not turn into one of our own network. */
    struct ares_options options = {
        .timeout = TIMEOUT_MS, .tries = TRIES, .sock_state_cb = on_socket_state, .sock_state_cb_data = r};
    int code = ares_init_options(
        channel, &options, ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_DOMAINS | ARES_OPT_SOCK_STATE_CB);
    if (code != ARES_SUCCESS)
        return FAIL(err, "cannot set up DNS: %s", ares_strerror(code));
    const char *servers = r->settings->dns_server;
    return !servers || ares_set_servers_ports_csv(*channel, servers) == ARES_SUCCESS ||
           FAIL(err, "--dns-server needs addresses such as 9.9.9.9 or 127.0.0.1:5353, not '%s'", servers);
}

static uint64_t stamp_of_config(void)
{
    struct stat info = {0};
    stat(CONFIG_FILE, &info);
    return hash_of((span){(const char *)&info.st_ctim, sizeof info.st_ctim}, info.st_ino);
}

/* A laptop changes its network, and a VPN its servers, while a crawl runs. */
static void follow_config(resolver *r)
{
    usec now = clock_steady();
    if (r->settings->dns_server || now < r->next_config_check)
        return;
    r->next_config_check = now + SECOND;
    uint64_t stamp = stamp_of_config();
    ares_channel fresh;
    if (stamp == r->config_stamp || !open_channel(r, &fresh, &(error){""}))
        return;
    r->config_stamp = stamp;
    ares_destroy(r->channel);
    r->channel = fresh;
    while (r->cache.oldest)
        forget(r, r->cache.oldest);
}

static void on_doorbell(uv_async_t *doorbell)
{
    resolver *r = doorbell->data;
    pthread_mutex_lock(&r->lock);
    lookup *asked = r->asked;
    r->asked = NULL;
    pthread_mutex_unlock(&r->lock);
    follow_config(r);
    for (lookup *l = asked, *next; l; l = next) {
        next = l->next;
        dns_answer answer;
        if (answer_at_once(r, span_of(l->name), &answer)) {
            r->listener(r->context, l->ticket, span_of(l->name), &answer);
            free(l);
        } else {
            DL_APPEND(r->waiting, l);
        }
    }
    start_waiting(r);
}

void resolver_ask(resolver *r, span name, uint64_t ticket)
{
    lookup *l = mem_zeroed(sizeof *l + name.len + 1);
    l->resolver = r;
    l->ticket = ticket;
    span_store(name, l->name, name.len + 1);
    pthread_mutex_lock(&r->lock);
    DL_APPEND(r->asked, l);
    pthread_mutex_unlock(&r->lock);
    uv_async_send(&r->doorbell);
}

resolver *resolver_new(uv_loop_t *loop, const settings *s, dns_listener *listener, void *context, error *err)
{
    resolver *r = mem_zeroed(sizeof *r);
    *r = (resolver){
        .settings = s, .listener = listener, .context = context, .open_handles = 2, .seed = random_number()};
    pthread_mutex_init(&r->lock, NULL);
    r->sockets = watches_new(loop, on_socket_ready);
    uv_async_init(loop, &r->doorbell, on_doorbell);
    uv_timer_init(loop, &r->tick);
    r->doorbell.data = r->tick.data = r;
    r->config_stamp = stamp_of_config();
    if (open_channel(r, &r->channel, err))
        return r;
    resolver_close(r);
    return NULL;
}

static void free_lookups(lookup *list)
{
    for (lookup *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

static void on_closed(uv_handle_t *handle)
{
    resolver *r = handle->data;
    if (!--r->open_handles)
        free(r);
}

void resolver_close(resolver *r)
{
    if (!r)
        return;
    if (r->channel)
        ares_destroy(r->channel);
    watches_free(r->sockets);
    free_lookups(r->asked);
    free_lookups(r->waiting);
    while (r->cache.oldest)
        forget(r, r->cache.oldest);
    pthread_mutex_destroy(&r->lock);
    uv_close((uv_handle_t *)&r->doorbell, on_closed);
    uv_close((uv_handle_t *)&r->tick, on_closed);
}
