#include "cli/ending.h"

#include "base/log.h"
#include "base/reasons.h"
#include "monitor/print.h"

/* The options that the advised commands need, each with a space before it. */
typedef struct {
    const char *own_folder;
    buf folder;  /* For any command. */
    buf cluster; /* For an order. */
    buf run;     /* For crawl and recrawl, with what is not stored. */
} advised;

static advised options_to_advise(const invocation *call)
{
    advised a = {call->folder};
    const common_options *common = &call->common;
    if (strcmp(call->folder, "./tiptoe-crawl") != 0)
        buf_printf(&a.folder, " --dir %s", call->folder);
    if (common->nats.urls) /* One with an "@" holds a password. */
        buf_printf(&a.cluster, " --cluster %s", strchr(common->nats.urls, '@') ? "URLS" : common->nats.urls);
    if (common->nats.urls && json_object_get(call->given, "name"))
        buf_printf(&a.cluster, " --name %s", common->nats.name);
    buf_printf(&a.run, "%s%s", buf_text(&a.folder), buf_text(&a.cluster));
    if (json_object_get(call->settings, "stay") && common->nats.urls)
        buf_add_text(&a.run, " --stay");
    if (common->config)
        buf_printf(&a.run, " --config %s", common->config);
    return a;
}

static void advise_on_rest(advised *a, const run_result *result, const json_t *summary, buf *out)
{
    const char *run = buf_text(&a->run);
    long long queued = json_get_int(summary, "queued"),
              past_budget = json_get_int(summary, "past_host_budget");
    if (result->ending != ENDED_FINISHED) {
        const char *budget = result->ending == ENDED_AT_BUDGET ? result->spent_budget : NULL;
        terminal_line(out, "To carry on: tiptoe crawl%s%s%s%s", run, budget ? " --" : "",
                      budget ? budget : "", budget ? " none" : "");
        return;
    }
    if (past_budget)
        terminal_line(out, "To take more from each host: tiptoe crawl%s --%s N", run,
                      json_get_text(summary, "host_budget"));
    if (json_get_int(summary, "failed") || queued > past_budget)
        terminal_line(out, "To try the others again: tiptoe retry%s, and then tiptoe crawl%s",
                      buf_text(a->cluster.len ? &a->cluster : &a->folder), run);
    else if (!result->requests && !result->has_stored && json_get_int(summary, "pages") && !queued &&
             !a->cluster.len)
        terminal_line(out, "There was nothing left to do. To visit the pages again: tiptoe recrawl%s", run);
}

static void advise_on_results(advised *a, const run_result *result, const json_t *summary, buf *out)
{
    const char *folder = buf_text(&a->folder);
    long long pages = json_get_int(summary, "pages");
    if (pages && (json_get_int(summary, "failed") || json_get_int(summary, "fetched") > pages))
        terminal_line(out, "For broken links and redirects: tiptoe report%s", folder);
    if (pages && a->cluster.len)
        terminal_line(
            out,
            "For the pages, with one more --dir for each other node: tiptoe export --dir %s > pages.jsonl",
            a->own_folder);
    else if (pages)
        terminal_line(out, "For the pages: tiptoe export%s > pages.jsonl", folder);
    else if (result->ending == ENDED_FINISHED)
        terminal_line(out, "The crawl holds no page. tiptoe explain URL%s tells what became of a URL.",
                      folder);
}

static short_text amount_in(const json_t *summary, const char *name, const char *noun)
{
    return format_amount(json_get_int(summary, name), noun);
}

/* These are for the user to act on, whether or not a site has been parked for them. */
static void print_stand_ins(const json_t *summary, buf *out)
{
    for (failure f = 0; f < FAILURE_COUNT; f++) {
        long long count = json_get_int(json_object_get(summary, "errors"), failure_name(f));
        if (count && (failure_is_stand_in(f) || f == FAILURE_SENT_AWAY) &&
            (json_get_int(summary, "failed") || json_get_int(summary, "parked_urls")))
            terminal_line(out, "For %s, %s.", format_amount(count, "request").text, failure_help(f));
    }
}

void print_ending(const invocation *call, const run_result *result, const json_t *summary, buf *out)
{
    static const char *const reasons[] = {[ENDED_FINISHED] = "Finished",
                                          [ENDED_AT_BUDGET] = "Stopped at --",
                                          [ENDED_AT_TIME] = "Stopped at --max-time",
                                          [ENDED_BY_ORDER] = "Stopped on an order",
                                          [ENDED_BY_SIGNAL] = "Stopped by a signal"};
    terminal_line(out, "%s%s after %s and %s. The crawl holds %s (%s%s), with %s failed and %s queued.",
                  reasons[result->ending],
                  result->ending == ENDED_AT_BUDGET && result->spent_budget ? result->spent_budget : "",
                  format_duration(result->took).text, format_amount(result->requests, "request").text,
                  amount_in(summary, "pages", "page").text,
                  amount_in(summary, "duplicates", "duplicate").text,
                  call->common.nats.urls ? " on this node" : "", amount_in(summary, "failed", "URL").text,
                  format_count(json_get_int(summary, "queued")).text);
    print_leftovers(summary, out);
    print_stand_ins(summary, out);
    print_seeds(json_object_get(summary, "seeds"), out);
    advised options = options_to_advise(call);
    advise_on_rest(&options, result, summary, out);
    advise_on_results(&options, result, summary, out);
    buf_free(&options.folder);
    buf_free(&options.cluster);
    buf_free(&options.run);
}
