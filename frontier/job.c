#include "frontier/job.h"

job *job_new(job_kind kind, span origin, span target)
{
    size_t len = origin.len + target.len;
    job *j = mem_zeroed(sizeof *j + len + 1);
    j->kind = kind;
    j->turn = (turn){.is_robots = kind == JOB_ROBOTS, .expires = NEVER};
    span_store(origin, j->text, origin.len + 1);
    span_store(target, j->text + origin.len, target.len + 1);
    if (!url_view((span){j->text, len}, &j->url)) {
        free(j);
        return NULL;
    }
    j->turn.host_name = j->url.host;
    return j;
}

void job_free(job *j)
{
    if (!j)
        return;
    buf_free(&j->headers);
    buf_free(&j->texts);
    buf_free(&j->body);
    buf_free(&j->links);
    free(j);
}

void job_free_list(job *jobs)
{
    for (job *next; jobs; jobs = next) {
        next = jobs->next;
        job_free(jobs);
    }
}

size_t job_memory(const job *j)
{
    return sizeof *j + j->url.text.len + j->texts.cap + j->body.cap + j->links.cap;
}
