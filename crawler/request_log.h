/* crawler/request_log.h: --log: a line of JSON for each request. */
#pragma once

#include "base/error.h"
#include "frontier/job.h"

typedef struct {
    const char *path; /* NULL if there is no log. */
    buf pending;
    bool has_failed;
} request_log;

bool request_log_open(request_log *log, const char *path, error *err);
void request_log_add(request_log *log, const job *j);
/* The file is opened anew each time, so it can be rotated. A failure is told once, and stops nothing. */
void request_log_flush(request_log *log);
void request_log_close(request_log *log);
