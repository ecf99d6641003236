/* dashboard/site.h: what the dashboard's files share. Each connection has a thread of its own. */
#pragma once

#include "base/json.h"
#include "base/thread.h"
#include "dashboard/dashboard.h"

#include <microhttpd.h>

struct dashboard {
    dashboard_config config;
    struct MHD_Daemon *daemon;
    pthread_rwlock_t store_lock; /* Written to while the store is opened anew. */
    store *store;

    pthread_t sampler;
    alarm_clock alarm;
    pthread_mutex_t lock; /* Of the rest. */
    pthread_cond_t sampled;
    json_t *history, *totals;
    uint64_t samples;
    bool is_stopping;
};

typedef struct {
    dashboard *dashboard;
    struct MHD_Connection *connection;
    buf body;
} request;

typedef struct {
    unsigned status;
    const char *type;
    buf body;
    struct MHD_Response *stream; /* In place of the body. */
} response;

const char *request_header(const request *r, const char *name);    /* "" if it has none. */
const char *request_parameter(const request *r, const char *name); /* The same. */

/* guard.c: gives NULL if the request may go on, or else why not. */
const char *guard_refusal(const request *r, bool changes, unsigned *status);
void guard_add_headers(const request *r, struct MHD_Response *to);

/* crawl.c: the crawl behind the dashboard. Each takes its JSON. NULL on failure. */
bool crawl_open(dashboard *d, error *err);
void crawl_close(dashboard *d);
json_t *crawl_ask(dashboard *d, json_t *question, buf *body, error *err);
json_t *crawl_order(dashboard *d, json_t *order, error *err);

/* api.c */
void respond_json(response *out, unsigned status, json_t *value);
void respond_error(response *out, unsigned status, const char *text);
bool api_check_numbers(const request *r, response *out); /* Responds if it gives false. */
json_t *changes_question(const request *r, json_int_t limit);
void api_question(const request *r, const char *name, response *out);
void api_page(const request *r, response *out);
void api_control(const request *r, response *out);

/* feeds.c */
void feed_status(const request *r, response *out);
void feed_changes(const request *r, response *out);
void feed_atom(const request *r, response *out);

/* metrics.c */
void serve_metrics(const request *r, response *out);
