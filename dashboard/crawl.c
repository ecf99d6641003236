/* The crawl behind the dashboard: questions, orders, and a sample of its totals each second. */
#include "dashboard/site.h"

#include "crawler/control.h"
#include "monitor/answer.h"

#define KEPT_SAMPLES 900

json_t *crawl_ask(dashboard *d, json_t *question, buf *body, error *err)
{
    pthread_rwlock_rdlock(&d->store_lock);
    json_t *answer = d->store ? monitor_answer(d->store, question, body, err) : NULL;
    if (!d->store)
        error_set(err, "the crawl's folder cannot be read");
    pthread_rwlock_unlock(&d->store_lock);
    json_decref(question);
    return answer;
}

json_t *crawl_order(dashboard *d, json_t *order, error *err)
{
    /* On a stopped crawl the order opens the store itself, and a process may have it open only once. */
    bool is_own = !d->config.store && !store_is_busy(d->config.folder);
    if (is_own) {
        pthread_rwlock_wrlock(&d->store_lock);
        store_close(d->store);
    }
    json_t *totals = json_object();
    control *c = control_open(d->config.folder, is_own ? CONTROL_EXISTING : CONTROL_RUNNING);
    bool ok = control_finish(c, control_send(c, order, SPAN(""), totals, err), err);
    if (is_own) {
        d->store = store_open(d->config.folder, STORE_READ, &(error){""});
        pthread_rwlock_unlock(&d->store_lock);
    }
    json_decref(order);
    if (!ok)
        json_decref(totals);
    return ok ? totals : NULL;
}

static void reopen_if_replaced(dashboard *d)
{
    pthread_rwlock_rdlock(&d->store_lock);
    bool is_stale = !d->config.store && (!d->store || store_is_replaced(d->store));
    pthread_rwlock_unlock(&d->store_lock);
    if (!is_stale)
        return;
    pthread_rwlock_wrlock(&d->store_lock);
    store_close(d->store);
    d->store = store_open(d->config.folder, STORE_READ, &(error){""});
    pthread_rwlock_unlock(&d->store_lock);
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
    dashboard *d = context;
    for (usec next = 0; alarm_wait(&d->alarm, next, next); next = clock_steady() + SECOND) {
        reopen_if_replaced(d);
        json_t *totals = crawl_ask(d, json_pack("{ss}", "ask", "totals"), NULL, &(error){""});
        if (!totals)
            continue;
        pthread_mutex_lock(&d->lock);
        json_decref(d->totals);
        d->totals = totals;
        json_array_append_new(d->history, sample_of(totals));
        if (json_array_size(d->history) > KEPT_SAMPLES)
            json_array_remove(d->history, 0);
        d->samples++;
        pthread_cond_broadcast(&d->sampled);
        pthread_mutex_unlock(&d->lock);
    }
    return NULL;
}

bool crawl_open(dashboard *d, error *err)
{
    if (!(d->store = d->config.store ? d->config.store : store_open(d->config.folder, STORE_READ, err)))
        return false;
    pthread_rwlock_init(&d->store_lock, NULL);
    pthread_mutex_init(&d->lock, NULL);
    pthread_cond_init(&d->sampled, NULL);
    alarm_init(&d->alarm);
    d->history = json_array();
    if (thread_start(&d->sampler, "dashboard", take_samples, d, err))
        return true;
    json_decref(d->history);
    store_close(d->config.store ? NULL : d->store);
    return false;
}

void crawl_close(dashboard *d)
{
    alarm_close(&d->alarm);
    pthread_join(d->sampler, NULL);
    json_decref(d->history);
    json_decref(d->totals);
    store_close(d->config.store ? NULL : d->store);
}
