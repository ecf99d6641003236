#include "dashboard/orders.h"

#include "base/option.h"
#include "control/outcome.h"
#include "control/reconfigure.h"
#include "parser/seed.h"

#define EXPLAINED_SEEDS 20

/* Gives the lines that are seeds, and a note for each of the others. */
static json_t *sort_out_seeds(const json_t *lines, json_t *notes, json_t *refused)
{
    const char *line, *problem;
    json_t *good = json_array();
    buf text = {0};
    EACH_TEXT (lines, line) {
        problem = seed_parse(span_of(line), &text, &(seed){0});
        json_array_append_new(problem ? refused : good, json_string(line));
        if (problem)
            json_array_append_new(notes, json_sprintf("'%s' %s", line, problem));
    }
    buf_free(&text);
    return good;
}

/* A seed that is taken may still never be fetched. */
static void explain_seeds(const request *r, const json_t *seeds, json_t *notes)
{
    for (size_t i = 0; i < MIN(json_array_size(seeds), EXPLAINED_SEEDS); i++) {
        json_t *story =
            crawl_ask(r->crawl, json_pack("{sssO}", "ask", "explain", "url", json_array_get(seeds, i)), NULL,
                      &(error){""});
        const char *state = json_get_text(story, "state"), *url_text = json_get_text(story, "url");
        if (span_among(span_of(state), "fetched failed skipped"))
            json_array_append_new(notes,
                                  json_sprintf("%s: %s, %s", url_text, state, json_get_text(story, "why")));
        else if (json_is_false(json_object_get(json_object_get(story, "robots"), "allowed")))
            json_array_append_new(notes, json_sprintf("%s: robots.txt forbids it", url_text));
        json_decref(story);
    }
}

static json_t *carry_out(const request *r, order o, error *err)
{
    order_result result = {0};
    buf message = {0};
    json_t *notes = json_array(), *refused = json_array(), *seeds = sort_out_seeds(o.urls, notes, refused),
           *answer = NULL;
    o.urls = json_array_size(seeds) ? seeds : o.urls;
    if (order_check(&o, err) && crawl_order(r->crawl, &o, &result, err)) {
        bool is_as_meant = order_tell_outcome(&o, &result, &message) && !json_array_size(notes);
        explain_seeds(r, seeds, notes);
        answer = result_to_json(&result);
        json_object_update_new(answer,
                               json_pack("{sosbsOsO}", "message", json_text(buf_span(&message)), "as_meant",
                                         is_as_meant, "notes", notes, "refused", refused));
    }
    json_decref(notes);
    json_decref(refused);
    json_decref(seeds);
    buf_free(&message);
    return answer;
}

void api_control(const request *r, response *out)
{
    error err = {"an order is a JSON object whose \"do\" is add, pause, resume, block, unblock, set, retry, "
                 "recrawl or stop"};
    json_t *json = json_read(buf_span(&r->body));
    order_kind kind = order_by_name(json_get_text(json, "do"));
    order o;
    bool ok =
        kind != ORDER_KINDS && (ORDER_TABLE[kind].traits & ORDER_IN_API) && order_from_json(json, &o, &err);
    respond_answer(out, ok ? carry_out(r, o, &err) : NULL, &err);
    json_decref(json);
}
