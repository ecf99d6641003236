#include "dashboard/metrics.h"

typedef struct {
    const char *name, *type, *member;
    const char *label; /* For a member that is an object of counts. */
    const char *help;
} metric;

static const metric metrics[] = {
    {"urls_queued", "gauge", "queued", NULL, "URLs that wait to be fetched."},
    {"urls_fetched", "gauge", "fetched", NULL, "URLs that have a stored reply."},
    {"urls_failed", "gauge", "failed", NULL, "URLs whose last fetch failed."},
    {"urls_skipped", "gauge", "skipped", "reason", "URLs that are skipped."},
    {"urls_to_revisit", "gauge", "revisits", NULL, "URLs that have a next visit."},
    {"pages", "gauge", "pages", NULL, "Pages, with their duplicates."},
    {"duplicate_pages", "gauge", "duplicates", NULL, "Pages whose body another URL gave first."},
    {"shell_pages", "gauge", "shells", NULL, "Pages that seem to need scripts that were not run."},
    {"rendered_pages", "gauge", "rendered", NULL, "Pages whose scripts were run."},
    {"hosts", "gauge", "hosts", NULL, "Hosts that have had a URL queued."},
    {"parked_hosts", "gauge", "parked_hosts", NULL, "Hosts whose queues cannot move now."},
    {"requests_in_flight", "gauge", "in_flight", NULL, "Requests that await their reply."},
    {"requests_total", "counter", "requests", NULL, "Requests sent."},
    {"request_errors_total", "counter", "errors", "cause", "Requests that went wrong."},
    {"received_bytes_total", "counter", "bytes", NULL, "Bytes of headers and bodies received."},
    {"store_bytes", "gauge", "disk_bytes", NULL, "Size of the crawl's file."},
    {"queue_time_seconds", "gauge", "time_needed", NULL, "Time that the present queue needs."},
};

static void add_heading(buf *out, const char *name, const char *type, const char *help)
{
    buf_printf(out, "# HELP tiptoe_%s %s\n# TYPE tiptoe_%s %s\n", name, help, name, type);
}

static void add_labelled(buf *out, const char *name, const char *label, const char *value, double number)
{
    buf_printf(out, "tiptoe_%s{%s=\"", name, label);
    for (; *value; value++)
        buf_add(out, *value == '"'    ? SPAN("\\\"")
                     : *value == '\\' ? SPAN("\\\\")
                     : *value == '\n' ? SPAN("\\n")
                                      : (span){value, 1});
    buf_printf(out, "\"} %.15g\n", number);
}

static void add_list(buf *out, const json_t *list, const metric *m)
{
    size_t i;
    json_t *item;
    add_heading(out, m->name, m->type, m->help);
    json_array_foreach (list, i, item)
        add_labelled(out, m->name, m->label, json_get_text(item, m->label), json_get_real(item, m->member));
}

void serve_metrics(const request *r, response *out)
{
    error err;
    json_t *status = crawl_ask(r->crawl, json_pack("{ss}", "ask", "status"), NULL, &err), *count;
    if (!status) {
        respond_error(out, MHD_HTTP_INTERNAL_SERVER_ERROR, err.text);
        return;
    }
    buf *text = &out->body;
    out->type = "text/plain; version=0.0.4; charset=utf-8";
    for (const metric *m = metrics; m < metrics + COUNT_OF(metrics); m++) {
        const char *name;
        add_heading(text, m->name, m->type, m->help);
        if (!m->label)
            buf_printf(text, "tiptoe_%s %lld\n", m->name, json_get_int(status, m->member));
        json_object_foreach (json_object_get(status, m->member), name, count)
            add_labelled(text, m->name, m->label, name, json_number_value(count));
    }
    add_heading(text, "state", "gauge", "1 for the state that the crawl is in.");
    static const char *const states[] = {"running", "stopped", "finished"};
    for (size_t i = 0; i < COUNT_OF(states); i++)
        add_labelled(text, "state", "state", states[i],
                     strcmp(states[i], json_get_text(status, "state")) == 0);
    add_list(
        text, json_object_get(status, "alerts"),
        &(metric){"alerts_queued", "gauge", "queued", "channel", "Alerts that a channel has yet to send."});
    add_list(
        text, json_object_get(status, "alerts"),
        &(metric){"alerts_set_aside", "gauge", "set_aside", "channel", "Alerts that a channel has refused."});
    add_list(text, json_object_get(status, "nodes"),
             &(metric){"node_heartbeat_age_seconds", "gauge", "heartbeat_age", "node",
                       "Time since a node was heard."});
    json_decref(status);
}
