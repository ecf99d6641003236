#include "dashboard/crawl.h"

#include "base/thread.h"
#include "control/client.h"
#include "control/remote.h"
#include "control/remote_answers.h"
#include "monitor/answer.h"

#define KEPT_SAMPLES 900
#define LAST_LOOK (2 * SECOND) /* A page asks once a second. */

struct watched_crawl {
    const dashboard_config *config;
    pthread_rwlock_t store_lock; /* Written to while the store is opened anew. */
    store *store;
    pthread_t sampler;
    alarm_clock alarm;

    pthread_mutex_t lock; /* Of the rest. */
    pthread_cond_t sampled;
    json_t *history, *totals;
    uint64_t samples;
    bool is_released;
    usec polled_at;
};

static bool has_folder(const watched_crawl *c)
{
    return c->config->store || !c->config->cluster.urls;
}

/* A node knows the cluster's totals by itself, and a cursor belongs to its own folder. */
static bool is_for_cluster(const watched_crawl *c, const json_t *question)
{
    return c->config->cluster.urls &&
           (!has_folder(c) || (span_among(json_span(json_object_get(question, "ask")),
                                          "report changes explain body host pages") &&
                               !json_object_get(question, "since") && !json_object_get(question, "until")));
}

json_t *crawl_ask(watched_crawl *c, json_t *question, buf *body, error *err)
{
    pthread_rwlock_rdlock(&c->store_lock);
    error_set(err, "the crawl's folder cannot be read");
    json_t *answer = is_for_cluster(c, question) ? cluster_answer(&c->config->cluster, question, body, err)
                     : c->store                  ? monitor_answer(c->store, question, body, err)
                                                 : NULL;
    pthread_rwlock_unlock(&c->store_lock);
    json_decref(question);
    return answer;
}

bool crawl_order(watched_crawl *c, const order *o, order_result *result, error *err)
{
    if (!has_folder(c)) {
        remote *cluster = remote_open(&c->config->cluster, false, err);
        bool ok = cluster && remote_order(cluster, o, err);
        remote_close(cluster);
        return ok;
    }
    /* On a stopped crawl the order opens the store itself, and a process may have it open only once. */
    bool is_own = !c->config->store && !store_is_busy(c->config->folder);
    if (is_own) {
        pthread_rwlock_wrlock(&c->store_lock);
        store_close(c->store);
    }
    folder_client *client = client_open(c->config->folder, is_own ? CLIENT_EXISTING : CLIENT_RUNNING);
    bool ok = client_finish(client, client_send(client, *o, result, err), err);
    if (is_own) {
        c->store = store_open(c->config->folder, STORE_READ, &(error){""});
        pthread_rwlock_unlock(&c->store_lock);
    }
    return ok;
}

static void reopen_if_replaced(watched_crawl *c)
{
    pthread_rwlock_rdlock(&c->store_lock);
    bool is_stale = has_folder(c) && !c->config->store && (!c->store || store_is_replaced(c->store));
    pthread_rwlock_unlock(&c->store_lock);
    if (!is_stale)
        return;
    pthread_rwlock_wrlock(&c->store_lock);
    store_close(c->store);
    c->store = store_open(c->config->folder, STORE_READ, &(error){""});
    pthread_rwlock_unlock(&c->store_lock);
}

static json_t *sample_of(const json_t *totals)
{
    json_int_t errors = 0;
    const char *name;
    json_t *count;
    json_object_foreach (json_object_get(totals, "errors"), name, count)
        errors += json_integer_value(count);
    return json_pack("{sIsIsIsI}", "time", (json_int_t)(clock_wall() / MILLISECOND), "requests",
                     json_get_int(totals, "requests"), "queued", json_get_int(totals, "queued"), "errors",
                     errors);
}

static void *take_samples(void *context)
{
    watched_crawl *c = context;
    for (usec next = 0; alarm_wait(&c->alarm, next, next); next = clock_steady() + SECOND) {
        reopen_if_replaced(c);
        json_t *totals = crawl_ask(c, json_pack("{ss}", "ask", "totals"), NULL, &(error){""});
        if (!totals)
            continue;
        pthread_mutex_lock(&c->lock);
        json_decref(c->totals);
        c->totals = totals;
        json_array_append_new(c->history, sample_of(totals));
        if (json_array_size(c->history) > KEPT_SAMPLES)
            json_array_remove(c->history, 0);
        c->samples++;
        pthread_cond_broadcast(&c->sampled);
        pthread_mutex_unlock(&c->lock);
    }
    return NULL;
}

json_t *crawl_next_sample(watched_crawl *c, uint64_t *seen)
{
    pthread_mutex_lock(&c->lock);
    while (c->samples == *seen && !c->is_released)
        pthread_cond_wait(&c->sampled, &c->lock);
    json_t *sample =
        c->is_released
            ? NULL
            : json_pack("{soso}", "totals", json_deep_copy(c->totals), "history",
                        json_deep_copy(*seen ? json_array_get(c->history, json_array_size(c->history) - 1)
                                             : c->history));
    *seen = c->samples;
    pthread_mutex_unlock(&c->lock);
    return sample;
}

json_t *crawl_samples_since(watched_crawl *c, json_int_t time, error *err)
{
    json_t *totals = crawl_ask(c, json_pack("{ss}", "ask", "totals"), NULL, err), *sample;
    json_t *answer = totals ? json_pack("{sos[]}", "totals", totals, "history") : NULL;
    size_t i;
    pthread_mutex_lock(&c->lock);
    c->polled_at = clock_steady();
    json_array_foreach (c->history, i, sample)
        if (json_get_int(sample, "time") > time)
            json_array_append_new(json_object_get(answer, "history"), json_deep_copy(sample));
    pthread_mutex_unlock(&c->lock);
    return answer;
}

void crawl_let_watchers_see_the_end(watched_crawl *c)
{
    pthread_mutex_lock(&c->lock);
    bool is_watched = c->config->store && c->polled_at && clock_steady() < c->polled_at + 2 * LAST_LOOK;
    pthread_mutex_unlock(&c->lock);
    if (is_watched)
        nanosleep(&(struct timespec){LAST_LOOK / SECOND}, NULL);
}

static void free_crawl(watched_crawl *c)
{
    json_decref(c->history);
    json_decref(c->totals);
    store_close(c->config->store ? NULL : c->store);
    free(c);
}

watched_crawl *crawl_watch(const dashboard_config *config, error *err)
{
    watched_crawl *c = mem_zeroed(sizeof *c);
    c->config = config;
    c->history = json_array();
    pthread_rwlock_init(&c->store_lock, NULL);
    pthread_mutex_init(&c->lock, NULL);
    pthread_cond_init(&c->sampled, NULL);
    alarm_init(&c->alarm);
    bool ok =
        has_folder(c)
            ? (c->store = config->store ? config->store : store_open(config->folder, STORE_READ, err)) != NULL
            : (c->totals = crawl_ask(c, json_pack("{ss}", "ask", "totals"), NULL, err)) != NULL;
    if (ok && thread_start(&c->sampler, "dashboard", take_samples, c, err))
        return c;
    free_crawl(c);
    return NULL;
}

void crawl_release_waiters(watched_crawl *c)
{
    pthread_mutex_lock(&c->lock);
    c->is_released = true;
    pthread_cond_broadcast(&c->sampled);
    pthread_mutex_unlock(&c->lock);
}

void crawl_unwatch(watched_crawl *c)
{
    alarm_close(&c->alarm);
    pthread_join(c->sampler, NULL);
    free_crawl(c);
}
