/* control/order.h: everything that an operator can tell a crawl. The command line, the socket, the API and
 * the cluster all go by this one table. On the way an order is a JSON object whose "do" names it. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum {
    TAKES_URLS = 1 << 0,
    TAKES_HOSTS = 1 << 1,
    TAKES_PATTERNS = 1 << 2,
    TAKES_VALUES = 1 << 3,
    TAKES_SETTINGS = 1 << 4,
    TAKES_FILTERS = 1 << 5,
    TAKES_NODE = 1 << 6,

    ORDER_IN_API = 1 << 8,
    ORDER_FOR_ONE_NODE = 1 << 9, /* A node that is given it does not pass it on. */
    ORDER_SETS = 1 << 10,        /* It only changes settings. */
    ORDER_LASTS = 1 << 11,       /* It holds for a node that joins later too. */
};

#define ORDER_SETTER (ORDER_IN_API | ORDER_SETS | ORDER_LASTS)
#define ORDERS(X)                                                                                            \
    X(ADD, "add", TAKES_URLS | ORDER_IN_API | ORDER_FOR_ONE_NODE,                                            \
      "the seeds have been passed to the cluster")                                                           \
    X(PAUSE, "pause", TAKES_HOSTS | ORDER_SETTER, "paused. Requests in flight will finish")                  \
    X(RESUME, "resume", TAKES_HOSTS | ORDER_SETTER, "resumed")                                               \
    X(BLOCK, "block", TAKES_HOSTS | TAKES_PATTERNS | ORDER_SETTER,                                           \
      "blocked. Requests in flight will finish, and what is stored stays")                                   \
    X(UNBLOCK, "unblock", TAKES_HOSTS | TAKES_PATTERNS | ORDER_SETTER,                                       \
      "unblocked. What was skipped is judged again")                                                         \
    X(SET, "set", TAKES_VALUES | ORDER_SETTER, "set")                                                        \
    X(RETRY, "retry", TAKES_FILTERS | ORDER_IN_API, "the order has been passed to the cluster")              \
    X(RECRAWL, "recrawl", TAKES_FILTERS | ORDER_IN_API, "the running crawl will visit the URLs again")       \
    X(STOP, "stop", ORDER_IN_API | ORDER_FOR_ONE_NODE,                                                       \
      "the crawl stops once its requests in flight are stored")                                              \
    X(CONFIGURE, "configure", TAKES_SETTINGS | ORDER_LASTS, "")                                              \
    X(FORGET, "forget", TAKES_NODE | ORDER_LASTS,                                                            \
      "the cluster will fetch that node's pages again, now or when it next runs")

#define ORDER_AS_ENUM(id, name, traits, outcome) ORDER_##id,
typedef enum { ORDERS(ORDER_AS_ENUM) ORDER_KINDS } order_kind;

typedef struct {
    const char *name;
    unsigned traits;
    const char *outcome; /* What the user is told. */
} order_row;

extern const order_row ORDER_TABLE[ORDER_KINDS];
order_kind order_by_name(const char *name); /* ORDER_KINDS if there is none. */

/* How far a walk over the log of fetches has come. */
typedef struct {
    int64_t after, last, count;
} order_progress;

/* All is borrowed. */
typedef struct {
    order_kind kind;
    const json_t *urls, *hosts, *patterns, *reasons; /* Lists of texts. */
    const json_t *values;                            /* Settings by name, for all or for `host`. */
    const json_t *settings, *filters;                /* As a command line gives them. */
    const char *host, *node;
    usec before;
    span seeds; /* A batch (control/seeds.h). It travels beside the JSON. */
    order_progress progress;
} order;

bool order_from_json(const json_t *json, order *out, error *err);
json_t *order_to_json(const order *o);
/* With the id by which each node of a cluster carries it out once. */
json_t *order_to_broadcast(const order *o);

#define ORDER_COUNTS(X)                                                                                      \
    X(ADDED, "added")                                                                                        \
    X(KNOWN, "known")                                                                                        \
    X(SKIPPED, "skipped")                                                                                    \
    X(QUEUED, "queued")                                                                                      \
    X(UNPARKED, "unparked") X(UNMET_HOSTS, "unmet_hosts") X(STOPPED, "stopped") X(CHANGED, "changed")

#define COUNT_AS_ENUM(id, name) RESULT_##id,
typedef enum { ORDER_COUNTS(COUNT_AS_ENUM) RESULT_KINDS } result_kind;

/* An order that has only been passed on to a cluster has no counts. */
typedef struct {
    bool has[RESULT_KINDS];
    int64_t counts[RESULT_KINDS];
    order_progress next; /* Where a long order goes on, unless `after` is 0. */
} order_result;

void result_add(order_result *r, result_kind kind, int64_t count);
json_t *result_to_json(const order_result *r);
void result_add_json(order_result *r, const json_t *json);
