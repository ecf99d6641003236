#include "frontier/job.h"

#include "base/spool.h"

void job_rewind(job *j)
{
    j->turn = (turn){.host_name = j->url.host, .goes_first = j->kind != JOB_PAGE, .expires = NEVER};
    j->record = (fetch_record){0};
    j->body_bytes = j->texts.len = j->body.len = j->links.len = 0;
}

job *job_new(job_kind kind, span origin, span target)
{
    size_t len = origin.len + target.len;
    job *j = mem_zeroed(sizeof *j + len + 1);
    j->kind = kind;
    span_store(origin, j->text, origin.len + 1);
    span_store(target, j->text + origin.len, target.len + 1);
    if (!url_view((span){j->text, len}, &j->url)) {
        free(j);
        return NULL;
    }
    job_rewind(j);
    return j;
}

void job_free(job *j)
{
    if (!j)
        return;
    buf *owned[] = {&j->headers,       &j->range,         &j->texts,           &j->body,
                    &j->links,         &j->page.rendered, &j->page.last_notes, &j->page.texts,
                    &j->part.page_url, &j->part.upload,   &j->part.refusal};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]->ptr);
    spool_release(&j->large_body);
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
    return sizeof *j + j->url.text.len + j->texts.cap + j->body.cap + j->links.cap + j->page.rendered.cap;
}
