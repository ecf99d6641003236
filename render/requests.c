#include "render/requests.h"

#include "base/digest.h"
#include "base/headers.h"

#include <stdio.h>

#define MOST_REQUESTS 300
#define MOST_DATA_REQUESTS 100
#define MOST_REPEATS 5
#define MOST_FOR_A_PATH 40
#define MOST_REPLY_BYTES (64 * MIB)
#define MOST_UPLOAD_BYTES (128 * KIB)
#define MOST_HEADER_BYTES (16 * KIB)
#define LISTED_REFUSALS 20
#define SHOWN_BYTES 300

/* The fetcher sets these itself, or they would change what the reply is. */
#define OUR_HEADERS                                                                                          \
    "user-agent cookie host connection accept-encoding content-length range if-range if-none-match "         \
    "if-modified-since upgrade-insecure-requests cache-control pragma"
/* The body is given decoded and whole, and links and refreshes are the crawl's to follow. */
#define SPENT_HEADERS                                                                                        \
    "content-encoding content-length transfer-encoding connection cache-control pragma expires age "         \
    "date etag last-modified vary link refresh content-disposition alt-svc report-to nel "                   \
    "strict-transport-security cross-origin-opener-policy cross-origin-embedder-policy clear-site-data"

typedef enum { AS_CODE, AS_DATA, AS_IMAGE } usage;

static const struct {
    const char *types; /* As the protocol names them. */
    usage usage;
    const char *refusal;
} kinds[] = {
    {"Script Stylesheet", AS_CODE},
    {"XHR Fetch Other", AS_DATA},
    {"Image", AS_IMAGE},
    {"Document", .refusal = "a frame is a page of its own"},
    {"Ping CSPViolationReport", .refusal = "beacons never go out"},
    {"EventSource WebSocket", .refusal = "streams and sockets are never opened"},
    {NULL, .refusal = ""},
};

void request_tally_free(request_tally *tally)
{
    json_decref(tally->repeats);
    buf_free(&tally->url);
    buf_free(&tally->headers);
    buf_free(&tally->upload);
    *tally = (request_tally){0};
}

void task_note_refusal(render_task *task, span url_text, span why)
{
    if (!why.len || task->refusals++ >= LISTED_REFUSALS)
        return;
    task->refused = task->refused ? task->refused : json_array();
    json_array_append_new(task->refused,
                          json_pack("{so so}", "url", json_text(span_first(url_text, SHOWN_BYTES)), "why",
                                    json_text(span_first(why, SHOWN_BYTES))));
}

static void read_request(request_tally *tally, const json_t *request)
{
    const char *name;
    size_t i;
    json_t *value;
    tally->url.len = tally->headers.len = tally->upload.len = 0;
    json_object_foreach (json_object_get(request, "headers"), name, value) {
        span text = json_span(value);
        if (!span_among(span_of(name), OUR_HEADERS) && !span_begins(span_of(name), "sec-ch-") &&
            !span_has(text, '\r') && !span_has(text, '\n') && !span_has(text, '\0'))
            buf_printf(&tally->headers, "%s: %.*s\r\n", name, SPAN_ARG(text));
    }
    json_array_foreach (json_object_get(request, "postDataEntries"), i, value)
        buf_add_base64_decoded(&tally->upload, json_span(json_object_get(value, "bytes")));
}

static long long count_repeat(request_tally *tally, uint64_t hash)
{
    char key[24];
    snprintf(key, sizeof key, "%llx", (unsigned long long)hash);
    tally->repeats = tally->repeats ? tally->repeats : json_object();
    json_put_int(tally->repeats, key, json_get_int(tally->repeats, key) + 1);
    return json_get_int(tally->repeats, key);
}

static const char *past_budget(request_tally *tally, render_task *task, const page_request *r, usage as)
{
    uint64_t path = hash_of(span_between(r->url.text.ptr, span_end(r->url.path)), 0);
    if (as == AS_DATA && (count_repeat(tally, hash_of(r->upload, hash_of(r->url.text, 1))) > MOST_REPEATS ||
                          count_repeat(tally, path) > MOST_FOR_A_PATH))
        return "the page keeps asking for it";
    if (as == AS_IMAGE &&
        task->requests >= MOST_REQUESTS / 2) /* The crawl finds it in the document anyway. */
        return "";
    if (task->requests >= MOST_REQUESTS || (as == AS_DATA && tally->data_requests++ >= MOST_DATA_REQUESTS))
        return task->cut = "the page has made too many requests";
    return tally->bytes > MOST_REPLY_BYTES ? task->cut = "the page has loaded too much" : NULL;
}

/* What the browser wants for itself, or for a later page. */
static bool is_speculative(const request_tally *tally, usage as)
{
    span headers = buf_span(&tally->headers);
    return headers_get(headers, "sec-purpose").len || headers_get(headers, "purpose").len ||
           (as == AS_DATA && span_begins(headers_get(headers, "accept"), "image/avif,"));
}

const char *request_judge(request_tally *tally, render_task *task, const json_t *paused, page_request *out)
{
    const json_t *request = json_object_get(paused, "request");
    span method = json_span(json_object_get(request, "method"));
    size_t kind = 0;
    while (kinds[kind].types &&
           !span_among(json_span(json_object_get(paused, "resourceType")), kinds[kind].types))
        kind++;
    read_request(tally, request);
    if (kinds[kind].refusal || is_speculative(tally, kinds[kind].usage))
        return kinds[kind].refusal ? kinds[kind].refusal : "";
    if (span_is(headers_get(buf_span(&tally->headers), "accept"), "text/event-stream"))
        return "streams and sockets are never opened";
    *out = (page_request){.headers = buf_span(&tally->headers),
                          .upload = buf_span(&tally->upload),
                          .is_post = span_is(method, "POST"),
                          .is_code = kinds[kind].usage != AS_DATA};
    if (!out->is_post && !span_is(method, "GET"))
        return "only GET and POST go out";
    if (url_parse(json_span(json_object_get(request, "url")), NULL, NULL, &tally->url) != URL_OK ||
        !url_view(buf_span(&tally->url), &out->url))
        return "it is no http or https URL";
    if (out->upload.len > MOST_UPLOAD_BYTES || out->headers.len > MOST_HEADER_BYTES)
        return "the request is too large";
    const char *refusal = past_budget(tally, task, out, kinds[kind].usage);
    task->requests += !refusal;
    return refusal;
}

static void add_header(json_t *list, span name, span value)
{
    json_array_append_new(list, json_pack("{so so}", "name", json_text(name), "value", json_text(value)));
}

/* One that the browser finds malformed would cost the whole reply. */
static bool is_well_formed(span name, span value)
{
    for (size_t i = 0; i < name.len; i++)
        if (!is_alnum(name.ptr[i]) && name.ptr[i] != '-' && name.ptr[i] != '_')
            return false;
    return name.len && !span_has(value, '\r') && !span_has(value, '\0');
}

json_t *reply_parameters(const char *request_id, const page_reply *reply)
{
    json_t *headers = json_array();
    buf text = {0};
    for (span rest = reply->headers, name, value; headers_next(&rest, &name, &value);)
        if (!span_among(name, SPENT_HEADERS) && is_well_formed(name, value) &&
            !(reply->content_type.len && span_is(name, "content-type")))
            add_header(headers, name, value);
    if (reply->content_type.len)
        add_header(headers, SPAN("Content-Type"), reply->content_type);
    buf_printf(&text, "max-age=%lld", (long long)(reply->fresh_for / SECOND));
    add_header(headers, SPAN("Cache-Control"),
               reply->fresh_for >= SECOND ? buf_span(&text) : SPAN("no-store"));
    text.len = 0;
    buf_add_base64(&text, reply->body);
    json_t *parameters = json_pack("{ss si ss so so}", "requestId", request_id, "responseCode", reply->status,
                                   "responsePhrase", "OK", "responseHeaders", headers, "body",
                                   json_stringn_nocheck(text.ptr, text.len));
    buf_free(&text);
    return parameters;
}

json_t *preflight_parameters(const json_t *paused)
{
    request_tally read = {0};
    buf lines = {0};
    read_request(&read, json_object_get(paused, "request"));
    buf_printf(&lines,
               "Access-Control-Allow-Origin: %.*s\r\nAccess-Control-Allow-Headers: %.*s\r\n"
               "Access-Control-Allow-Credentials: true\r\n",
               SPAN_ARG(headers_get(buf_span(&read.headers), "origin")),
               SPAN_ARG(headers_get(buf_span(&read.headers), "access-control-request-headers")));
    json_t *parameters =
        reply_parameters(json_get_text(paused, "requestId"), &(page_reply){204, buf_span(&lines), SPAN("")});
    buf_free(&lines);
    request_tally_free(&read);
    return parameters;
}
