/* frontier/budgets.h: how many more new URLs the crawl, a domain and a host may be given.
 * A budget holds back new URLs, but not visits to those that the crawl already has. */
#pragma once

#include "frontier/hosts.h"

/* What the frontiers that hold the other slots have done. */
typedef struct {
    unsigned count; /* Of all frontiers, this one too. 0 if it is the only one that there can be. */
    int64_t pages, bytes;
} peer_totals;

typedef struct {
    const frontier_env *env;
    const crawl_counts *counts;
    peer_totals peers;
    int64_t pages_out;
    map domains;   /* Their pages that are out. */
    bool is_short; /* A host has been refused for pages that are out, and that may yet give none. */
} budgets;

/* The option whose budget is spent, or NULL. The second also serves a reader of the store. */
const char *budgets_spent(const budgets *b);
const char *budget_spent_on_host(txn *t, const settings *s, const host_record *h, const host_settings *own);

/* Near a budget's end, each of the `active` hosts gets its share of what is left. */
int64_t budgets_room(budgets *b, host *h, int64_t pages_out, unsigned active);
void budgets_note_out(budgets *b, host *h, int sign);
/* After a host's pages have grown. */
void budgets_count_pages(const frontier_env *env, host_id id, const host_record *h);
void budgets_free(budgets *b);
