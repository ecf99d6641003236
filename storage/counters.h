/* storage/counters.h: the counts that traps and budgets keep about a host or a domain. */
#pragma once

#include "base/ids.h"
#include "storage/txn.h"

/* These numbers are stored. */
typedef enum {
    COUNT_SUSPECT_PATHS = 1,
    COUNT_FILTER_VALUE,
    COUNT_FILTER_SET,
    COUNT_FILTER_SETS,
    COUNT_RECOMBINATIONS,
    COUNT_DOMAIN_HOSTS, /* With no subject, the sum of those whose subjects are its hosts. */
    COUNT_DUPLICATE_RUN,
    COUNT_DOMAIN_PAGES, /* The same. */
    COUNT_PATH_MIXES,
    COUNT_LOOPS,
    COUNT_IDLE_RENDERS, /* Pages in a row that the browser has added nothing to, or would not have. */
} counter_kind;

typedef struct {
    host_id owner;
    counter_kind kind;
    uint64_t subject; /* Its low 56 bits count. */
} counter;

counter counter_of_key(span key);
uint64_t counter_get(txn *t, counter c);
void counter_set(txn *t, counter c, uint64_t value);
/* Counts one more, unless it has reached `most`. */
bool counter_raise(txn *t, counter c, uint64_t most);
