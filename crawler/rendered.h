/* crawler/rendered.h: between the browser's terms and the frontier's: a page's requests as jobs, and its
 * document as what is stored. */
#pragma once

#include "base/coding.h"
#include "frontier/job.h"
#include "render/task.h"

typedef struct {
    render_task task;
    job *job;
    bool has_lost_part; /* One that it probably needs, and that may be had another time. */
    json_t *denied;     /* By URL, the statuses of those that servers have turned down. Or NULL. */
} page_in_browser;

static inline page_in_browser *page_of(const render_task *task)
{
    return OWNER_OF(task, page_in_browser, task);
}

job *job_for_request(const job *page, const page_request *request);
/* Appends why a part has no reply for the page, if it has none. */
void describe_trouble(const job *part, buf *out);
void note_answer(page_in_browser *page, const job *part);

/* Fills in the page's job. `served` is its decoded body. */
void read_rendered(const page_in_browser *page, span served, const settings *s, coder *c);
