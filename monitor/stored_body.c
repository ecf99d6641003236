#include "monitor/stored_body.h"

#include "export/row.h"
#include "monitor/explain.h"
#include "storage/lookup.h"

typedef struct {
    view *view;
    const json_t *question;
    buf *body;
    error *err;
} body_request;

/* The version that was the present one at a time, or after a visit. */
static bool find_version(body_request *a, const url_record *record, fetch_record *out)
{
    view *v = a->view;
    usec at = json_get_int(a->question, "at");
    bool found = fetch_record_get(v->txn, url_record_shown(record), out);
    while (found && json_object_get(a->question, "visit") &&
           (out->visit > json_get_int(a->question, "visit") || out->failure))
        found = fetch_record_get(v->txn, out->previous, out);
    /* Times are shown to the second, and one that was copied from there must find its version. */
    while (at && found && (out->fetched_at / SECOND * SECOND > at || out->failure))
        found = fetch_record_get(v->txn, out->previous, out);
    return found;
}

/* Of a large one, only a slice of the stored bytes, and then *stored says what they are. */
static bool load_body(body_request *a, coder *c, const fetch_record *fetch, body_record *stored)
{
    txn *t = a->view->txn;
    body_ref body =
        json_is_true(json_object_get(a->question, "rendered")) ? fetch_content(fetch) : fetch_served(fetch);
    if (body.size <= LARGEST_HELD_BODY || fetch->rendered.size)
        return body_load(t, c, body, a->body);
    a->body->len = 0;
    return body_record_get(t, &body.sha256, stored) &&
           body_read_slice(t, stored, MIN((uint64_t)json_get_int(a->question, "offset"), stored->length),
                           LARGEST_HELD_BODY / 2, a->body);
}

static json_t *give_body(body_request *a, span url_text, const url_record *record)
{
    fetch_record fetch;
    bool found = find_version(a, record, &fetch);
    buf why = {0};
    body_record stored = {0};
    coder *c = coder_new();
    if (!found && record->latest)
        buf_add_text(&why, "it was first fetched after that time");
    else if (!found || !fetch.has_body)
        explain_briefly(a->view, url_text, record, &why);
    else if (fetch.marks & MARK_ELSEWHERE)
        buf_printf(&why, "the node %.*s has it", SPAN_ARG(fetch.address));
    else if (!fetch_keeps_body(&fetch))
        buf_add_text(&why, "tiptoe compact or crawl --keep has dropped it");
    else if (!load_body(a, c, &fetch, &stored))
        buf_add_text(&why, "it is damaged. tiptoe verify --repair has it fetched again");
    json_t *answer = why.len
                         ? NULL
                         : json_pack("{so si so so sI}", "url", json_text(fetch.url), "status", fetch.status,
                                     "content_type", json_text(fetch.media_type), "headers",
                                     json_text(fetch.response), "fetched_at", (json_int_t)fetch.fetched_at);
    if (answer && stored.length)
        json_put(answer, "stored",
                 json_pack("{sI ss sI so}", "length", (json_int_t)stored.length, "codings", stored.codings,
                           "size", (json_int_t)fetch.size, "sha256", json_of_sha256(&fetch.sha256)));
    if (why.len)
        error_set(a->err, "there is no body of %.*s: %s", SPAN_ARG(span_first(url_text, 300)),
                  buf_text(&why));
    coder_free(c);
    buf_free(&why);
    return answer;
}

json_t *stored_body_answer(view *v, const json_t *question, buf *body, error *err)
{
    body_request *a = &(body_request){v, question, body, err};
    buf text = {0};
    url_record record;
    json_t *answer = NULL;
    if (view_find_url(a->view, json_span(json_object_get(question, "url")), &text, &record, a->err)) {
        if (!json_get_int(a->question, "at") && !json_object_get(a->question, "visit"))
            url_record_follow_redirects(a->view->txn, &text, &record);
        answer = give_body(a, buf_span(&text), &record);
    }
    buf_free(&text);
    return answer;
}
