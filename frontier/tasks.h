/* frontier/tasks.h: work that is too long for one transaction. A task is a row, written with the change
 * that calls for it, so a crash cannot lose it. Its value is how far it has come. background.c does them. */
#pragma once

#include "storage/urls.h"

/* These letters are stored, and tasks are done in their order. */
typedef enum {
    TASK_SCOPE = 'C',    /* Work the roots out for another kind of --scope. */
    TASK_DOMAINS = 'D',  /* Count each domain's pages, for a budget that is new. */
    TASK_FOLLOW = 'F',   /* Offer a stored page's links anew. Then its number in the log. */
    TASK_JUDGE = 'J',    /* Judge skips again. Then a domain, or nothing for all. */
    TASK_SHELLS = 'P',   /* Have stored pages rendered, for another --render. */
    TASK_SCHEDULE = 'R', /* Set each URL's revisit, for another --refresh. */
    TASK_RESTATE = 'S',  /* Then a slot and a mark. */
} task_kind;

/* To add one that is under way starts it anew. */
void tasks_add(txn *t, task_kind kind);
void tasks_add_follow(txn *t, uint64_t number);
void tasks_add_judge(txn *t, uint32_t domain); /* 0 means all. */
void tasks_add_restate(txn *t, unsigned slot, uint64_t mark);
void tasks_drop_marked_restates(txn *t);
void tasks_start_over(txn *t);

/* Whether a URL's turn must wait, since it would be judged by a scope or a count that is not whole. */
bool tasks_hold_up_turns(txn *t);
