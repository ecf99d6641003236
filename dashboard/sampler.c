#include "dashboard/sampler.h"

#include "base/thread.h"

#define KEPT_SAMPLES 900
#define LAST_LOOK (2 * SECOND) /* A page asks once a second. */

struct sampler {
    watched_crawl *crawl;
    pthread_t thread;
    alarm_clock alarm;

    pthread_mutex_t lock; /* Of the rest. */
    pthread_cond_t sampled;
    json_t *history, *totals;
    uint64_t samples;
    bool is_released;
    usec polled_at;
};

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
    sampler *s = context;
    for (usec next = 0; alarm_wait(&s->alarm, next, next); next = clock_steady() + SECOND) {
        crawl_reopen_if_replaced(s->crawl);
        json_t *totals = crawl_ask(s->crawl, json_pack("{ss}", "ask", "totals"), NULL, &(error){""});
        if (!totals)
            continue;
        pthread_mutex_lock(&s->lock);
        json_decref(s->totals);
        s->totals = totals;
        json_array_append_new(s->history, sample_of(totals));
        if (json_array_size(s->history) > KEPT_SAMPLES)
            json_array_remove(s->history, 0);
        s->samples++;
        pthread_cond_broadcast(&s->sampled);
        pthread_mutex_unlock(&s->lock);
    }
    return NULL;
}

json_t *sampler_next(sampler *s, uint64_t *seen)
{
    pthread_mutex_lock(&s->lock);
    while (s->samples == *seen && !s->is_released)
        pthread_cond_wait(&s->sampled, &s->lock);
    json_t *sample =
        s->is_released
            ? NULL
            : json_pack("{soso}", "totals", json_deep_copy(s->totals), "history",
                        json_deep_copy(*seen ? json_array_get(s->history, json_array_size(s->history) - 1)
                                             : s->history));
    *seen = s->samples;
    pthread_mutex_unlock(&s->lock);
    return sample;
}

json_t *sampler_since(sampler *s, json_int_t time, error *err)
{
    json_t *totals = crawl_ask(s->crawl, json_pack("{ss}", "ask", "totals"), NULL, err), *sample;
    json_t *answer = totals ? json_pack("{sos[]}", "totals", totals, "history") : NULL;
    size_t i;
    pthread_mutex_lock(&s->lock);
    s->polled_at = clock_steady();
    json_array_foreach (s->history, i, sample)
        if (json_get_int(sample, "time") > time)
            json_array_append_new(json_object_get(answer, "history"), json_deep_copy(sample));
    pthread_mutex_unlock(&s->lock);
    return answer;
}

void sampler_let_watchers_see_the_end(sampler *s)
{
    pthread_mutex_lock(&s->lock);
    bool is_watched = s->polled_at && clock_steady() < s->polled_at + 2 * LAST_LOOK;
    pthread_mutex_unlock(&s->lock);
    if (is_watched)
        nanosleep(&(struct timespec){LAST_LOOK / SECOND}, NULL);
}

sampler *sampler_start(watched_crawl *crawl, error *err)
{
    sampler *s = mem_zeroed(sizeof *s);
    *s = (sampler){crawl, .lock = PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, json_array()};
    alarm_init(&s->alarm);
    if (thread_start(&s->thread, "dashboard", take_samples, s, err))
        return s;
    json_decref(s->history);
    free(s);
    return NULL;
}

void sampler_release_waiters(sampler *s)
{
    pthread_mutex_lock(&s->lock);
    s->is_released = true;
    pthread_cond_broadcast(&s->sampled);
    pthread_mutex_unlock(&s->lock);
}

void sampler_stop(sampler *s)
{
    alarm_close(&s->alarm);
    pthread_join(s->thread, NULL);
    json_decref(s->history);
    json_decref(s->totals);
    free(s);
}
