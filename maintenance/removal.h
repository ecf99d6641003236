/* maintenance/removal.h: takes the row that an audit has found wrong out of the tables. */
#pragma once

#include "maintenance/audit.h"

void finding_encode(const finding *what, buf *out);
finding finding_decode(wire *in);
/* The counts are left as they were. */
void remove_row(txn *t, const finding *what);
