/* render/requests.h: which of a page's requests may go out, and how they and their replies are put in the
 * DevTools protocol. No I/O. */
#pragma once

#include "render/task.h"

/* What one page has asked for so far. Zero it at first. */
typedef struct {
    unsigned data_requests;
    json_t *repeats; /* By URL and body, and by path. */
    size_t bytes;    /* Of the replies. */
    buf url, headers, upload;
} request_tally;

void request_tally_free(request_tally *tally);

/* Reads the event Fetch.requestPaused. Gives NULL, with *out borrowing from the tally, if it may go.
 * Otherwise gives why not, which is "" if that is not worth telling. */
const char *request_judge(request_tally *tally, render_task *task, const json_t *paused, page_request *out);
void task_note_refusal(render_task *task, span url_text, span why);

/* The parameters of Fetch.fulfillRequest. */
json_t *reply_parameters(const char *request_id, const page_reply *reply);
/* The same for a preflight, which we grant ourselves. The real reply still has to allow the page to read it.
 */
json_t *preflight_parameters(const json_t *paused);
