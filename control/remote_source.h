/* control/remote_source.h: an export's entries, pulled from a cluster's running nodes. */
#pragma once

#include "control/remote.h"
#include "export/source.h"

/* Borrows both. NULL on failure, as when a node
 * that has pages is not running. */
source *remote_source(remote *r, const selection *which, error *err);
