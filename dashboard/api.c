#include "dashboard/api.h"

#include "base/charset.h"
#include "extract/extractor.h"
#include "parser/content_types.h"

#define USUAL_LIMIT 100
#define MOST_LIMIT 5000
#define MOST_TEXT_BYTES (256 * KIB)

static const char *const numbers[] = {"since", "until", "limit", "offset", "visit"};

bool api_check_numbers(const request *r, response *out)
{
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        span value = span_of(request_parameter(r, numbers[i]));
        if (value.len && !span_is_digits(value)) {
            respond_error(
                out, MHD_HTTP_BAD_REQUEST,
                "limit, offset and visit are whole numbers, and since and until are cursors of events");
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

static json_t *filters_in(const request *r)
{
    json_t *filters = json_object();
    static const char *const names[] = {"host", "match", "contains"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*request_parameter(r, names[i]))
            json_put(filters, names[i], json_pack("[o]", json_text(span_of(request_parameter(r, names[i])))));
    return filters;
}

json_t *question_in(const request *r, const char *name, json_int_t usual_limit)
{
    static const char *const texts[] = {"url",  "host", "search", "sort",    "state",
                                        "only", "page", "change", "section", "anew"};
    json_t *question = json_pack("{sssIso}", "ask", name, "limit", usual_limit, "filters", filters_in(r));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_put_text(question, texts[i], request_parameter(r, texts[i]));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        copy_number(r, numbers[i], question);
    json_put_int(question, "limit", MIN(json_get_int(question, "limit"), MOST_LIMIT));
    return question;
}

void api_question(const request *r, const char *name, response *out)
{
    error err;
    if (span_among(span_of(name), "totals status hosts host explain report changes pages settings"))
        respond_answer(out, crawl_ask(r->crawl, question_in(r, name, USUAL_LIMIT), NULL, &err), &err);
    else
        respond_error(out, MHD_HTTP_NOT_FOUND, "the API has no such address");
}

void api_findings(const request *r, response *out)
{
    json_t *question = question_in(r, "findings", USUAL_LIMIT);
    json_t *answer = kept_report_ask(r->report, question), *counts = json_object_get(answer, "counts");
    const char *section = request_parameter(r, "section");
    bool is_known = !*section || !json_object_size(counts) || json_object_get(counts, section);
    respond_answer(out, is_known ? json_incref(answer) : NULL,
                   &(error){"section is one of the names in counts"});
    json_decref(answer);
    json_decref(question);
}

void api_samples(const request *r, response *out)
{
    error err;
    uint64_t since = 0;
    span_to_number(span_of(request_parameter(r, "since")), &since);
    respond_answer(out, sampler_since(r->sampler, (json_int_t)MIN(since, INT64_MAX), &err), &err);
}

/* A page is only ever given as text within JSON, so nothing of it can run. */
void api_page(const request *r, response *out)
{
    error err;
    buf body = {0};
    json_t *question = question_in(r, "body", 0);
    json_put(question, "rendered", json_true());
    json_t *page = crawl_ask(r->crawl, question, &body, &err);
    body.len = json_object_get(page, "stored") ? 0 : body.len;
    document doc = {.headers = json_span(json_object_get(page, "headers")),
                    .media_type = json_span(json_object_get(page, "content_type")),
                    .body = buf_span(&body)};
    extractor *child = extractor_new();
    extraction text = {0};
    facts found = {0};
    json_t *answer = NULL;
    if (url_view(json_span(json_object_get(page, "url")), &doc.url) &&
        extractor_run(child, &doc, (wanted){WANT(PART_TEXT) | WANT(PART_MARKDOWN)}, &text, &err)) {
        document_facts(&doc, &found);
        answer = json_pack("{so sI so so so sb so}", "url", json_text(doc.url.text), "status",
                           json_get_int(page, "status"), "title", json_text_or_null(buf_span(&found.title)),
                           "text", json_text(span_first(buf_span(&text.parts[PART_TEXT]), MOST_TEXT_BYTES)),
                           "markdown",
                           json_text(whole_characters(buf_span(&text.parts[PART_MARKDOWN]), MOST_TEXT_BYTES)),
                           "is_cut", text.parts[PART_MARKDOWN].len > MOST_TEXT_BYTES, "text_error",
                           json_text_or_null(json_object_get(page, "stored") ? SPAN("it is too large to show")
                                                                             : buf_span(&text.problem)));
    }
    respond_answer(out, answer, &err);
    facts_free(&found);
    extraction_free(&text);
    extractor_free(child);
    json_decref(page);
    buf_free(&body);
}
