#include "frontier/urgent_jobs.h"

#include <utlist.h>

typedef struct {
    map_node node;
    job *jobs;
    unsigned count;
} job_list;

static job_list *list_of(const urgent_jobs *u, const host *h)
{
    map_node *node = h->pins ? map_find(&u->by_host, h->node.key) : NULL;
    return node ? OWNER_OF(node, job_list, node) : NULL;
}

void urgent_add(urgent_jobs *u, host *h, job *j, bool goes_first)
{
    job_list *list = list_of(u, h);
    if (!list) {
        list = mem_zeroed(sizeof *list);
        map_add(&u->by_host, &list->node, h->node.key);
        h->pins++;
    }
    if (goes_first)
        DL_PREPEND(list->jobs, j);
    else
        DL_APPEND(list->jobs, j);
    list->count++;
    hosts_wake(u->hosts, h);
}

unsigned urgent_count(const urgent_jobs *u, const host *h)
{
    const job_list *list = list_of(u, h);
    return list ? list->count : 0;
}

job *urgent_take(urgent_jobs *u, host *h)
{
    job_list *list = list_of(u, h);
    job *j = list ? list->jobs : NULL;
    if (j)
        DL_DELETE(list->jobs, j);
    if (j && !--list->count) {
        map_remove(&u->by_host, &list->node);
        free(list);
        h->pins--;
    }
    return j;
}

void urgent_free(urgent_jobs *u)
{
    for (map_node *node; (node = u->by_host.oldest); free(OWNER_OF(node, job_list, node))) {
        map_remove(&u->by_host, node);
        job_free_list(OWNER_OF(node, job_list, node)->jobs);
    }
}
