/* maintenance/repair.h: mends what an audit found, always in one way: drop what is wrong, count again, and
 * queue the URLs anew. */
#pragma once

#include "maintenance/audit.h"

void finding_encode(const finding *what, buf *out);
/* Mends the findings, in one transaction. The store must be open for writing. */
bool repair_store(store *s, span findings, uint64_t *requeued, error *err);
