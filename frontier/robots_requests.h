/* frontier/robots_requests.h: what an origin needs before its pages: its robots.txt, through any redirects,
 * and a certificate that its chain lacks.
 *
 * A request runs on whichever host its URL names, under that host's pause. Origins that want the same URL
 * share one request and, for a while, its answer. All this lives only in memory: after a crash an origin
 * simply asks again. */
#pragma once

#include "frontier/offers.h"
#include "frontier/parking.h"
#include "frontier/urgent_jobs.h"

typedef struct {
    const frontier_env *env;
    host_cache *hosts;
    permissions *permissions;
    parking *parking;
    const offer_routes *routes;
    urgent_jobs *urgent;
    uint64_t seed;
    map open, answered; /* By URL. */
    size_t answered_bytes;
    issuer_listener *on_issuer; /* May be NULL. */
    void *issuer_context;
} robots_requests;

void robots_request(robots_requests *r, host *h, uint32_t origin);
void robots_request_issuer(robots_requests *r, host *h, uint32_t origin, span url_text);
void robots_settle(robots_requests *r, const job *j);
void robots_take_event(robots_requests *r, const frontier_event *e);

/* Takes a job that its host cannot run. Unless that is `blameless`, it is a failure of those who asked. */
void robots_drop(robots_requests *r, job *j, bool blameless);

void robots_requests_free(robots_requests *r);
