/* frontier/large_bodies.h: bodies that are too large for one transaction. Each is written a slice at a time,
 * into a run of pieces that is set aside for it, while its job still counts as out. */
#pragma once

#include "frontier/versions.h"

typedef struct {
    versions *versions;
    job *jobs;
    size_t written; /* Of the first. */
} large_bodies;

void large_bodies_add(large_bodies *l, job *j); /* Takes the job. */
/* Does a slice. Gives a job that is ready to be settled, or NULL. */
job *large_bodies_step(large_bodies *l);
