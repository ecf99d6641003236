#include "frontier/tasks.h"

static void add(txn *t, span key)
{
    txn_put(t, TABLE_TASKS, key, SPAN(""));
}

void tasks_add(txn *t, task_kind kind)
{
    add(t, (span){&(char){(char)kind}, 1});
}

void tasks_add_follow(txn *t, uint64_t number)
{
    char key[9] = {TASK_FOLLOW};
    wire_set_fixed(key + 1, number, 8);
    add(t, (span){key, sizeof key});
}

void tasks_add_judge(txn *t, uint32_t domain)
{
    char key[1 + SKIP_DOMAIN_PREFIX] = {TASK_JUDGE};
    size_t len = domain ? SKIP_DOMAIN_PREFIX : 0;
    wire_set_fixed(key + 1, domain, len);
    scan skips = scan_prefix(TABLE_SKIPS, (span){key + 1, len});
    if (scan_next(t, &skips))
        add(t, (span){key, 1 + len});
}

void tasks_add_restate(txn *t, unsigned slot, uint64_t mark)
{
    char key[11] = {TASK_RESTATE};
    wire_set_fixed(key + 1, slot, 2);
    wire_set_fixed(key + 3, mark, 8);
    add(t, (span){key, sizeof key});
}

void tasks_drop_marked_restates(txn *t)
{
    for (scan rows = scan_prefix(TABLE_TASKS, (span){&(char){TASK_RESTATE}, 1}); scan_next(t, &rows);)
        if (wire_fixed_at(scan_key(&rows), 3, 8))
            txn_delete(t, TABLE_TASKS, scan_key(&rows));
}

void tasks_start_over(txn *t)
{
    for (scan rows = scan_prefix(TABLE_TASKS, SPAN("")); scan_next(t, &rows);)
        add(t, scan_key(&rows));
}

bool tasks_hold_up_turns(txn *t)
{
    scan rows = scan_prefix(TABLE_TASKS, SPAN(""));
    return scan_next(t, &rows) && rows.key[0] <= TASK_DOMAINS;
}
