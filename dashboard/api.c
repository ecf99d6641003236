#include "dashboard/api.h"

#include "control/reconfigure.h"
#include "extract/extractor.h"
#include "parser/content_types.h"

#define USUAL_LIMIT 100
#define MOST_LIMIT 5000
#define MOST_TEXT_BYTES (256 * KIB)

static void respond(response *out, json_t *answer, const error *err)
{
    if (answer)
        respond_json(out, MHD_HTTP_OK, answer);
    else
        respond_error(out, MHD_HTTP_BAD_REQUEST, err->text);
}

bool api_check_numbers(const request *r, response *out)
{
    static const char *const names[] = {"since", "until", "limit"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        span value = span_of(request_parameter(r, names[i]));
        if (value.len && !span_is_digits(value)) {
            respond_error(out, MHD_HTTP_BAD_REQUEST,
                          "limit is a whole number, and since and until are cursors of events");
            return false;
        }
    }
    return true;
}

static void copy_number(const request *r, const char *name, json_t *to)
{
    uint64_t number;
    if (span_to_number(span_of(request_parameter(r, name)), &number))
        json_put_int(to, name, (int64_t)MIN(number, INT64_MAX / 2));
}

json_t *changes_question(const request *r, json_int_t limit)
{
    json_t *question = json_pack("{sssI}", "ask", "changes", "limit", limit),
           *filters = json_child(question, "filters");
    static const char *const names[] = {"host", "match"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*request_parameter(r, names[i]))
            json_put(filters, names[i], json_pack("[o]", json_text(span_of(request_parameter(r, names[i])))));
    copy_number(r, "since", question);
    copy_number(r, "until", question);
    return question;
}

void api_question(const request *r, const char *name, response *out)
{
    if (!span_among(span_of(name), "totals status hosts host explain report changes")) {
        respond_error(out, MHD_HTTP_NOT_FOUND, "the API has no such address");
        return;
    }
    json_t *question = changes_question(r, USUAL_LIMIT);
    json_put_text(question, "ask", name);
    static const char *const texts[] = {"url", "host", "search", "sort", "page"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_put_text(question, texts[i], request_parameter(r, texts[i]));
    copy_number(r, "limit", question);
    json_put_int(question, "limit", MIN(json_get_int(question, "limit"), MOST_LIMIT));
    error err;
    respond(out, crawl_ask(r->crawl, question, NULL, &err), &err);
}

/* A page is only ever given as text within JSON, so nothing of it can run. */
void api_page(const request *r, response *out)
{
    error err;
    buf body = {0};
    json_t *page = crawl_ask(r->crawl,
                             json_pack("{sssbso}", "ask", "body", "rendered", true, "url",
                                       json_text(span_of(request_parameter(r, "url")))),
                             &body, &err);
    body.len = json_object_get(page, "stored") ? 0 : body.len;
    document doc = {.headers = json_span(json_object_get(page, "headers")),
                    .media_type = json_span(json_object_get(page, "content_type")),
                    .body = buf_span(&body)};
    extractor *child = extractor_new();
    extraction text = {0};
    facts found = {0};
    json_t *answer = NULL;
    if (url_view(json_span(json_object_get(page, "url")), &doc.url) &&
        extractor_run(child, &doc, (wanted){WANT(PART_TEXT)}, &text, &err)) {
        document_facts(&doc, &found);
        answer = json_pack("{so sI so so so}", "url", json_text(doc.url.text), "status",
                           json_get_int(page, "status"), "title", json_text_or_null(buf_span(&found.title)),
                           "text", json_text(span_first(buf_span(&text.parts[PART_TEXT]), MOST_TEXT_BYTES)),
                           "text_error",
                           json_text_or_null(json_object_get(page, "stored") ? SPAN("it is too large to show")
                                                                             : buf_span(&text.problem)));
    }
    respond(out, answer, &err);
    facts_free(&found);
    extraction_free(&text);
    extractor_free(child);
    json_decref(page);
    buf_free(&body);
}

void api_control(const request *r, response *out)
{
    error err = {"an order is a JSON object whose \"do\" is add, pause, resume, block, unblock, set, retry, "
                 "recrawl or stop"};
    json_t *json = json_read(buf_span(&r->body));
    order_kind kind = order_by_name(json_get_text(json, "do"));
    order o;
    order_result result = {0};
    bool ok = kind != ORDER_KINDS && (ORDER_TABLE[kind].traits & ORDER_IN_API) &&
              order_from_json(json, &o, &err) && order_check(&o, &err) &&
              crawl_order(r->crawl, &o, &result, &err);
    respond(out, ok ? result_to_json(&result) : NULL, &err);
    json_decref(json);
}
