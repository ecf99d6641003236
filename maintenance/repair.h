/* maintenance/repair.h: saves all that can be read of a damaged crawl, and queues the rest again. */
#pragma once

#include "maintenance/audit.h"
#include "storage/salvage.h"

typedef struct {
    salvage_result salvage; /* With damaged pages, the file is written anew and the old one is kept. */
    audit_totals found;
    bool has_lost_settings; /* The crawl is then paused, so that it does not go on without its manners. */
    int64_t queued;
} repair_result;

/* The listener hears of what was wrong. */
bool repair_crawl(const char *folder, const audit_listener *listener, repair_result *result, error *err);
