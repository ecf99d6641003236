#include "monitor/answer.h"

#include "monitor/changes.h"
#include "monitor/explain.h"
#include "monitor/host_table.h"
#include "monitor/hosts.h"
#include "monitor/pages.h"
#include "monitor/report.h"
#include "monitor/seeds.h"
#include "monitor/status.h"
#include "monitor/stored_body.h"
#include "monitor/targets.h"

#define SUMMARY_SEEDS 10

typedef struct {
    view view;
    const json_t *question;
    buf *body;
    error *err;
} asking;

static span text_in(const asking *a, const char *name)
{
    return json_span(json_object_get(a->question, name));
}

static size_t limit_in(const asking *a)
{
    return (size_t)MAX(json_get_int(a->question, "limit"), 0);
}

static json_t *ask_totals(asking *a)
{
    return status_totals(&a->view);
}

static json_t *ask_status(asking *a)
{
    return status_full(&a->view);
}

static json_t *ask_summary(asking *a)
{
    json_t *summary = status_full(&a->view);
    json_put(summary, "seeds", seeds_without_page(&a->view, SUMMARY_SEEDS));
    return summary;
}

static json_t *ask_host(asking *a)
{
    if (!text_in(a, "host").len) {
        error_set(a->err, "name the host");
        return NULL;
    }
    return host_detail(&a->view, text_in(a, "host"), a->err);
}

static json_t *ask_hosts(asking *a)
{
    return host_table(&a->view, a->question, a->err);
}

static json_t *ask_pages(asking *a)
{
    /* A cluster's client has picked this node's cursor out of the page. */
    uint64_t cursor = (uint64_t)json_get_int(a->question, "until");
    span_to_number(text_in(a, "page"), &cursor);
    json_t *answer =
        pages_after(&a->view, json_object_get(a->question, "filters"), cursor, limit_in(a), a->err);
    if (answer)
        json_put(answer, "page", json_sprintf("%lld", json_get_int(answer, "cursor")));
    return answer;
}

/* Those that an order can take back. */
static json_t *ask_settings(asking *a)
{
    json_t *shown = json_object(), *given = a->view.settings->given, *section, *value;
    const char *name, *host;
    json_object_foreach (given, name, value) {
        const option *known = option_find(SETTINGS_TABLE, span_of(name));
        if (known && (known->tags & SETTING_LIVE))
            json_object_set(json_child(shown, "crawl"), name, value);
    }
    json_object_foreach (json_object_get(given, "hosts"), host, section) {
        json_object_foreach (section, name, value) {
            const option *known = option_find(HOST_SETTINGS_TABLE, span_of(name));
            if (known && !known->tags)
                json_object_set(json_child(json_child(shown, "hosts"), host), name, value);
        }
    }
    return shown;
}

static json_t *ask_explain(asking *a)
{
    return explain_url(&a->view, text_in(a, "url"), a->err);
}

static json_t *ask_report(asking *a)
{
    report_plan plan = {limit_in(a), seeds_without_page(&a->view, limit_in(a))};
    json_t *report = report_make(&a->view, &plan, a->err);
    json_decref(plan.seeds_without_page);
    return report;
}

/* For a cluster's report: what the log of fetches does not tell. */
static json_t *ask_unfetched(asking *a)
{
    return json_pack("{soso}", "targets", targets_unfetched(&a->view), "seeds",
                     seeds_without_page(&a->view, limit_in(a)));
}

static json_t *ask_changes(asking *a)
{
    query *q = query_new(json_object_get(a->question, "filters"), a->err);
    for (change kind = CHANGE_NEW; q && kind <= CHANGE_GONE; kind++)
        q->change = span_is(text_in(a, "change"), change_name(kind)) ? kind : q->change;
    bool is_forward = json_object_get(a->question, "since");
    uint64_t cursor = (uint64_t)json_get_int(a->question, is_forward ? "since" : "until");
    json_t *answer =
        q ? (is_forward ? changes_after : changes_before)(&a->view, q, cursor, limit_in(a)) : NULL;
    query_free(q);
    return answer;
}

static json_t *ask_body(asking *a)
{
    return stored_body_answer(&a->view, a->question, a->body, a->err);
}

json_t *monitor_answer(store *s, const json_t *question, buf *body, error *err)
{
    static const struct {
        const char *name;
        json_t *(*answer)(asking *a);
    } kinds[] = {{"totals", ask_totals}, {"status", ask_status},       {"summary", ask_summary},
                 {"host", ask_host},     {"hosts", ask_hosts},         {"explain", ask_explain},
                 {"report", ask_report}, {"unfetched", ask_unfetched}, {"changes", ask_changes},
                 {"body", ask_body},     {"pages", ask_pages},         {"settings", ask_settings}};
    asking a = {.question = question, .body = body, .err = err};
    if (!view_open(&a.view, s, err))
        return NULL;
    json_t *answer = NULL;
    error_set(err, "that is no question that this tiptoe knows");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (span_is(text_in(&a, "ask"), kinds[i].name))
            answer = kinds[i].answer(&a);
    if (view_close(&a.view, err))
        return answer;
    json_decref(answer);
    return NULL;
}
