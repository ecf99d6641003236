#include "dashboard/crawl.h"

#include "base/thread.h"
#include "control/client.h"
#include "control/remote.h"
#include "control/remote_answers.h"
#include "monitor/answer.h"

struct watched_crawl {
    const dashboard_config *config;
    pthread_rwlock_t store_lock; /* Written to while the store is opened anew. */
    store *store;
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

void crawl_reopen_if_replaced(watched_crawl *c)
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

watched_crawl *crawl_watch(const dashboard_config *config, error *err)
{
    watched_crawl *c = mem_zeroed(sizeof *c);
    c->config = config;
    pthread_rwlock_init(&c->store_lock, NULL);
    if (has_folder(c))
        c->store = config->store ? config->store : store_open(config->folder, STORE_READ, err);
    json_t *totals = has_folder(c) ? NULL : crawl_ask(c, json_pack("{ss}", "ask", "totals"), NULL, err);
    bool ok = c->store || totals;
    json_decref(totals);
    if (!ok)
        free(c);
    return ok ? c : NULL;
}

void crawl_unwatch(watched_crawl *c)
{
    store_close(c->config->store ? NULL : c->store);
    free(c);
}
