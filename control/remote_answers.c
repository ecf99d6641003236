#include "control/remote_answers.h"

#include "base/digest.h"
#include "base/log.h"
#include "control/remote_source.h"
#include "export/export.h"
#include "monitor/gathered.h"
#include "monitor/host_table.h"
#include "monitor/status.h"

/* The totals come from the heartbeats, and so need no node to be running. */
static json_t *answer_status(remote *r, const json_t *question, buf *body, error *err)
{
    (void)body;
    json_t *status = json_pack("{sss[]s[]s[]}", "state", "stopped", "busiest", "parked", "suspects");
    json_object_update_new(status, ownership_to_json(&r->owners, clock_wall()));
    status_merge(status, NULL);
    bool is_running = false;
    BUF_EACH (r->owners.members, const member, m) {
        json_t *own = remote_ask_node(r, m, question, NULL, err);
        status_merge(status, own);
        is_running |= own != NULL;
        json_decref(own);
    }
    bool is_finished = r->owners.finished_at && r->owners.finished_journal == r->journal.last;
    json_put_text(status, "state", is_finished ? "finished" : is_running ? "running" : "stopped");
    return status;
}

static long long progress_of(const json_t *answer)
{
    static const char *const states[] = {"elsewhere", "unknown", "skipped", "queued", "failed", "fetched"};
    long long rank = COUNT_OF(states) - 1;
    while (rank && strcmp(json_get_text(answer, "state"), states[rank]) != 0)
        rank--;
    return 4 * rank + 2 * json_is_true(json_object_get(answer, "stored_here")) +
           !json_is_false(json_object_get(answer, "held_here"));
}

/* Each node knows a URL or a host as far as it has met it. The one that has come furthest knows best. */
static bool knows_better(const json_t *answer, const json_t *best)
{
    if (json_object_get(answer, "error") || json_object_get(best, "error"))
        return !json_object_get(answer, "error");
    /* Of a body, a host and a URL. */
    static const char *const measures[] = {"fetched_at", "fetched", "visit"};
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        if (json_get_int(answer, measures[i]) != json_get_int(best, measures[i]))
            return json_get_int(answer, measures[i]) > json_get_int(best, measures[i]);
    return progress_of(answer) > progress_of(best);
}

static json_t *answer_best(remote *r, const json_t *question, buf *body, error *err)
{
    json_t *best = NULL;
    buf bytes = {0};
    error missing = {""};
    BUF_EACH (r->owners.members, const member, m) {
        json_t *answer =
            m->is_present || m->stored ? remote_ask_node(r, m, question, &bytes, &missing) : NULL;
        if (answer && (!best || knows_better(answer, best))) {
            json_decref(best);
            best = json_incref(answer);
            if (body)
                buf_swap(body, &bytes);
        }
        json_decref(answer);
    }
    buf_free(&bytes);
    if (best && !json_object_get(best, "error") &&
        !(missing.text[0] && strcmp(json_get_text(best, "state"), "unknown") == 0)) {
        if (missing.text[0])
            say("this may be out of date, since %s", missing.text);
        return best;
    }
    error_set(err, "%s",
              missing.text[0] ? missing.text
              : best          ? json_get_text(best, "error")
                              : "no node is running. " STAY_ADVICE);
    json_decref(best);
    return NULL;
}

static unsigned long long tag_of(const char *node)
{
    return hash_of(span_of(node), 0) >> 32;
}

/* A page of a cluster's changes ends at one cursor for each node: "TAG-CURSOR.TAG-CURSOR". */
static json_int_t cursor_in(const char *page, const char *node)
{
    char tag[16];
    snprintf(tag, sizeof tag, "%08llx-", tag_of(node));
    const char *at = strstr(page, tag);
    return at ? strtoll(at + strlen(tag), NULL, 10) : 0;
}

static void add_cursor(buf *page, const char *node, long long cursor)
{
    buf_printf(page, "%s%08llx-%lld", page->len ? "." : "", tag_of(node), cursor);
}

/* A list of every running node's answer. NULL if one fails. */
static json_t *ask_running(remote *r, const json_t *question, error *err)
{
    json_t *answers = json_array(), *own = json_deep_copy(question);
    BUF_EACH (r->owners.members, const member, m) {
        if (!answers || !member_is_alive(m, r->owners.read_at))
            continue;
        json_put_int(own, "until", cursor_in(json_get_text(question, "page"), m->name));
        json_t *answer = remote_ask_node(r, m, own, NULL, err);
        if (!answer ||
            (json_object_get(answer, "error") && !FAIL(err, "%s", json_get_text(answer, "error")))) {
            json_decref(answers);
            answers = NULL;
        }
        json_array_append_new(answers, answer);
    }
    json_decref(own);
    return answers;
}

static json_t *ask_all(remote *r, const json_t *question, error *err)
{
    return remote_has_all_pages(r, err) ? ask_running(r, question, err) : NULL;
}

static const char *time_of_first(const json_t *answer)
{
    return json_get_text(json_array_get(json_object_get(answer, "events"), 0), "fetched_at");
}

/* Moves the newest of all the answers' events to the list, and notes how far its node has come. */
static bool take_newest(json_t *answers, json_t *events)
{
    size_t i;
    json_t *answer, *newest = NULL;
    json_array_foreach (answers, i, answer)
        newest = strcmp(time_of_first(answer), time_of_first(newest)) > 0 ? answer : newest;
    json_t *event = json_array_get(json_object_get(newest, "events"), 0);
    if (!event)
        return false;
    json_object_set(event, "node", json_object_get(newest, "node"));
    json_put_int(newest, "until", json_get_int(event, "cursor"));
    json_array_append(events, event);
    return json_array_remove(json_object_get(newest, "events"), 0) == 0;
}

static json_t *answer_changes(remote *r, const json_t *question, buf *body, error *err)
{
    (void)body;
    if (json_object_get(question, "since") || json_get_int(question, "until")) {
        error_set(err, "a cursor belongs to one folder. For a cluster's feed, see crawl --publish");
        return NULL;
    }
    json_t *answers = ask_all(r, question, err), *events = json_array(), *answer;
    while ((long long)json_array_size(events) < json_get_int(question, "limit") &&
           take_newest(answers, events))
        continue;
    size_t i;
    buf page = {0};
    json_array_foreach (answers, i, answer) {
        const char *node = json_get_text(answer, "node");
        long long until = json_get_int(answer, "until"),
                  was = cursor_in(json_get_text(question, "page"), node);
        add_cursor(&page, node, until ? until : was ? was : json_get_int(answer, "cursor") + 1);
    }
    answer = answers ? json_pack("{sOss}", "events", events, "page", buf_text(&page)) : NULL;
    json_decref(answers);
    json_decref(events);
    buf_free(&page);
    return answer;
}

static json_t *answer_pages(remote *r, const json_t *question, buf *body, error *err)
{
    (void)body;
    json_t *answers = ask_all(r, question, err), *answer,
           *joined = answers ? json_pack("{s[]}", "pages") : NULL;
    size_t i;
    buf page = {0};
    json_array_foreach (answers, i, answer) {
        json_array_extend(json_object_get(joined, "pages"), json_object_get(answer, "pages"));
        static const char *const sums[] = {"cursor", "last", "damaged"};
        for (size_t k = 0; k < COUNT_OF(sums); k++)
            json_put_int(joined, sums[k], json_get_int(joined, sums[k]) + json_get_int(answer, sums[k]));
        add_cursor(&page, json_get_text(answer, "node"), json_get_int(answer, "cursor"));
        json_put_text(joined, "page", buf_text(&page));
    }
    json_decref(answers);
    buf_free(&page);
    return joined;
}

static json_t *answer_hosts(remote *r, const json_t *question, buf *body, error *err)
{
    (void)body;
    json_t *answers = ask_running(r, question, err); /* They take over the hosts of the others. */
    bool ok = answers && (json_array_size(answers) || FAIL(err, "no node is running. " STAY_ADVICE));
    json_t *merged = ok ? host_tables_merge(answers, (size_t)json_get_int(question, "limit")) : NULL;
    json_decref(answers);
    return merged;
}

static source *open_fetches(remote *r, const char *fields, export_plan *plan, error *err)
{
    json_t *options = json_pack("{ssss}", "all", "yes", "fields", fields);
    source *fetches =
        export_plan_make(plan, options, true, err) ? remote_source(r, &plan->selection, err) : NULL;
    json_decref(options);
    return fetches;
}

static void close_fetches(source *fetches, export_plan *plan)
{
    if (fetches)
        fetches->close(fetches);
    export_plan_free(plan);
}

/* Links, redirects and duplicates cross from node to node, so the report is made from all their records. */
static json_t *answer_report(remote *r, const json_t *question, buf *body, error *err)
{
    (void)body;
    export_plan first = {0}, second = {0};
    json_t *own = json_deep_copy(question);
    json_put_text(own, "ask", "unfetched");
    json_t *parts = ask_all(r, own, err);
    source *records = parts ? open_fetches(r, "url,found_on", &first, err) : NULL;
    store *gathered = records ? gather_records(records, err) : NULL;
    source *pages = gathered ? open_fetches(r, "url,html", &second, err) : NULL;
    json_t *report =
        pages ? gathered_report(gathered, pages, parts, (size_t)json_get_int(question, "limit"), err) : NULL;
    close_fetches(records, &first);
    close_fetches(pages, &second);
    store_close(gathered);
    json_decref(own);
    json_decref(parts);
    return report;
}

json_t *cluster_answer(const nats_address *address, const json_t *question, buf *body, error *err)
{
    static const struct {
        const char *names;
        json_t *(*answer)(remote *r, const json_t *question, buf *body, error *err);
    } kinds[] = {{"status totals", answer_status}, {"changes", answer_changes}, {"hosts", answer_hosts},
                 {"pages", answer_pages},          {"report", answer_report},   {"", answer_best}};
    size_t kind = 0;
    while (kind + 1 < COUNT_OF(kinds) &&
           !span_among(json_span(json_object_get(question, "ask")), kinds[kind].names))
        kind++;
    remote *r = remote_open(address, false, err);
    json_t *answer = r ? kinds[kind].answer(r, question, body, err) : NULL;
    remote_close(r);
    return answer;
}
