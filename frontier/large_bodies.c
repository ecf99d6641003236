#include "frontier/large_bodies.h"

#include <utlist.h>

#define SLICE_BYTES (4 * MIB)

void large_bodies_add(large_bodies *l, job *j)
{
    DL_APPEND(l->jobs, j);
}

job *large_bodies_step(large_bodies *l)
{
    txn *t = l->versions->env->txn;
    job *j = l->jobs;
    if (!j)
        return NULL;
    if (l->written || !body_record_get(t, &j->record.sha256, &(body_record){0})) {
        if (!l->written)
            pack_reserve(&l->versions->packs, t, j->large_body.len);
        l->written +=
            pack_fill(&l->versions->packs, t, l->written, span_after(j->large_body, l->written), SLICE_BYTES);
        if (l->written < j->large_body.len)
            return NULL;
    }
    l->written = 0;
    DL_DELETE(l->jobs, j);
    return j;
}
