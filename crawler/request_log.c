#include "crawler/request_log.h"

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool append(const char *path, span bytes)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && file_write(fd, bytes);
    int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
    return ok;
}

bool request_log_open(request_log *log, const char *path, error *err)
{
    *log = (request_log){.path = path ? span_copy(span_of(path)) : NULL};
    return !path || append(path, SPAN("")) ||
           FAIL(err, "cannot write the log %s: %s. --log '' turns it off", path, strerror(errno));
}

void request_log_add(request_log *log, const job *j)
{
    const fetch_record *r = &j->record;
    if (!log->path || (!j->turn.sent && r->failure == FAILURE_WITHDRAWN))
        return;
    json_t *line = json_pack("{so so ss so so so sI so so si}", "time",
                             json_time_or_null(r->fetched_at ? r->fetched_at : clock_wall()), "url",
                             json_text(j->url.text), "kind",
                             j->kind == JOB_ROBOTS ? "robots"
                             : j->kind == JOB_PART ? "part"
                             : j->is_revisit       ? "revisit"
                                                   : "page",
                             "status", r->status ? json_integer(r->status) : json_null(), "error",
                             json_text_or_null(span_of(failure_name(r->failure))), "content_type",
                             json_text_or_null(r->media_type), "bytes", (json_int_t)j->turn.wire_bytes,
                             "seconds", json_seconds(r->took), "address", json_text_or_null(r->address),
                             "attempt", (int)j->attempts + 1);
    json_write_ascii(line, &log->pending);
    buf_add_char(&log->pending, '\n');
    json_decref(line);
}

void request_log_flush(request_log *log)
{
    if (!log->pending.len)
        return;
    bool ok = append(log->path, buf_span(&log->pending));
    if (!ok && !log->has_failed)
        say("cannot write the log %s: %s. The crawl goes on", log->path, strerror(errno));
    log->has_failed = !ok;
    buf_reset(&log->pending);
}

void request_log_close(request_log *log)
{
    request_log_flush(log);
    buf_free(&log->pending);
    free((char *)log->path);
}
