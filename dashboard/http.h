/* dashboard/http.h: a request and its response. Each connection has a thread of its own. */
#pragma once

#include "dashboard/kept_report.h"
#include "dashboard/sampler.h"

#include <microhttpd.h>

typedef struct {
    const dashboard_config *config;
    watched_crawl *crawl;
    sampler *sampler;
    kept_report *report;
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

void respond_json(response *out, unsigned status, json_t *value); /* Takes the value. */
void respond_error(response *out, unsigned status, const char *text);
void respond_answer(response *out, json_t *answer, const error *err); /* The error, if it is NULL. */
