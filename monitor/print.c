#include "monitor/print.h"

#include "base/log.h"
#include "base/reasons.h"

short_text format_count(int64_t count)
{
    char digits[24];
    short_text out = {""};
    int len = snprintf(digits, sizeof digits, "%lld", (long long)count), at = 0;
    for (int i = 0; i < len; i++) {
        if (i && (len - i) % 3 == 0 && digits[i - 1] != '-')
            out.text[at++] = ',';
        out.text[at++] = digits[i];
    }
    return out;
}

short_text format_amount(int64_t count, const char *noun)
{
    short_text out;
    snprintf(out.text, sizeof out.text, "%.18s %.18s%s", format_count(count).text, noun,
             count == 1 ? "" : "s");
    return out;
}

static short_text count_in(const json_t *object, const char *name)
{
    return format_count(json_get_int(object, name));
}

static short_text duration_in(const json_t *object, const char *name)
{
    return format_duration((usec)(json_get_real(object, name) * (double)SECOND));
}

static const char *skip_help_by_name(span name)
{
    return skip_help(skip_by_name(name));
}

static const char *failure_help_by_name(span name)
{
    return failure_help(failure_by_name(name));
}

/* The commonest first. */
static void print_counts(const char *heading, const json_t *counts, const char *(*help)(span), buf *out)
{
    json_t *left = json_deep_copy(counts);
    if (json_object_size(left))
        terminal_line(out, "%s", heading);
    while (json_object_size(left)) {
        const char *name, *top = NULL;
        json_t *count;
        json_object_foreach (left, name, count)
            if (!top || json_integer_value(count) > json_get_int(left, top))
                top = name;
        terminal_line(out, "  %11s  %-15s %s", count_in(left, top).text, top, help(span_of(top)));
        json_object_del(left, top);
    }
    json_decref(left);
}

static void print_more(int64_t total, size_t shown, buf *out)
{
    if (total > (int64_t)shown)
        terminal_line(out, "  and %s more", format_count(total - (int64_t)shown).text);
}

void print_leftovers(const json_t *status, buf *out)
{
    size_t i;
    json_t *host, *parked = json_object_get(status, "parked");
    if (json_array_size(parked))
        terminal_line(out, "Parked or held back, with their URLs kept:");
    json_array_foreach (parked, i, host)
        terminal_line(out, "  %11s  %s: %s", count_in(host, "queued").text, json_get_text(host, "host"),
                      json_get_text(host, "parked"));
    print_more(json_get_int(status, "parked_hosts"), json_array_size(parked), out);
    json_t *suspect, *suspects = json_object_get(status, "suspects");
    if (json_array_size(suspects))
        terminal_line(out, "These may go on without end. If they do, see tiptoe block --match:");
    json_array_foreach (suspects, i, suspect)
        terminal_line(out, "  %s (%s links deep at %s)", json_get_text(suspect, "pattern"),
                      count_in(suspect, "depth").text, json_get_text(suspect, "url"));
    char shells[80];
    snprintf(shells, sizeof shells, "%s pages look like shells", count_in(status, "shells").text);
    if (json_get_int(status, "shells"))
        terminal_line(out, "%s, with scripts and little text. To run those in a browser, crawl with %s",
                      json_get_int(status, "shells") == 1 ? "1 page looks like a shell" : shells,
                      json_get_text(status, "advice_on_shells"));
    print_counts("Skipped:", json_object_get(status, "skipped"), skip_help_by_name, out);
}

void print_seeds(const json_t *seeds, buf *out)
{
    size_t i;
    json_t *seed, *items = json_object_get(seeds, "items");
    if (json_array_size(items))
        terminal_line(out, "Seeds that gave no page:");
    json_array_foreach (items, i, seed)
        terminal_line(out, "  %s: %s", json_get_text(seed, "url"), json_get_text(seed, "why"));
    print_more(json_get_int(seeds, "count"), json_array_size(items), out);
}

static void print_busiest(const json_t *status, buf *out)
{
    size_t i;
    json_t *host, *busiest = json_object_get(status, "busiest");
    if (json_array_size(busiest))
        terminal_line(out, "Largest queues:");
    json_array_foreach (busiest, i, host)
        terminal_line(out, "  %11s  %s (%s fetched, pause %s by %s)", count_in(host, "queued").text,
                      json_get_text(host, "host"), count_in(host, "fetched").text,
                      duration_in(host, "pause").text, json_get_text(host, "pause_cause"));
}

static void print_nodes(const json_t *status, buf *out)
{
    static const char *const lists[] = {"nodes", "absent_nodes"};
    if (json_object_get(status, "nodes"))
        terminal_line(out, "%-22s %-8s %6s %9s %11s %11s %5s  %s", "Nodes:", "state", "share", "rate",
                      "queued", "stored", "lag", "last heartbeat");
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        size_t i;
        json_t *node;
        json_array_foreach (json_object_get(status, lists[list]), i, node)
            terminal_line(out, "  %-20s %-8s %5.0f%% %7.1f/s %11s %11s %5lld  %s ago",
                          json_get_text(node, "node"), json_get_text(node, "state"),
                          100 * json_get_real(node, "share"), json_get_real(node, "rate"),
                          count_in(node, "queued").text, count_in(node, "stored").text,
                          json_get_int(node, "lag"), duration_in(node, "heartbeat_age").text);
    }
}

static void print_alerts(const json_t *status, buf *out)
{
    size_t i;
    json_t *channel;
    json_array_foreach (json_object_get(status, "alerts"), i, channel) {
        terminal_line(out, "Channel     %s: %s waiting%s%s", json_get_text(channel, "channel"),
                      count_in(channel, "queued").text,
                      *json_get_text(channel, "last_error") ? "; last error: " : "",
                      json_get_text(channel, "last_error"));
        if (json_get_int(channel, "set_aside") || *json_get_text(channel, "last_refusal"))
            terminal_line(out, "            %s set aside: %s", count_in(channel, "set_aside").text,
                          json_get_text(channel, "last_refusal"));
    }
}

void print_status(const json_t *status, buf *out)
{
    terminal_line(out, "State       %s%s%s%s", json_get_text(status, "state"),
                  json_is_true(json_object_get(status, "paused")) ? ", paused" : "",
                  *json_get_text(status, "spent_budget") ? ", and has reached --" : "",
                  json_get_text(status, "spent_budget"));
    bool knows_duplicates = !json_object_get(status, "nodes"); /* Each node knows only those within it. */
    terminal_line(
        out, "Fetched     %s (%s%s%s)", count_in(status, "fetched").text,
        format_amount(json_get_int(status, "pages"), "page").text, knows_duplicates ? ", with " : "",
        knows_duplicates ? format_amount(json_get_int(status, "duplicates"), "duplicate").text : "");
    terminal_line(out, "Queued      %s (%s in flight)", count_in(status, "queued").text,
                  count_in(status, "in_flight").text);
    if (json_get_int(status, "revisits"))
        terminal_line(out, "To revisit  %s", count_in(status, "revisits").text);
    if (json_get_int(status, "rendered") || json_get_int(status, "in_browser"))
        terminal_line(out, "Rendered    %s (%s in the browser)", count_in(status, "rendered").text,
                      count_in(status, "in_browser").text);
    terminal_line(out, "Failed      %s", count_in(status, "failed").text);
    terminal_line(out, "Hosts       %s", count_in(status, "hosts").text);
    if (json_get_int(status, "disk_bytes")) /* A cluster knows these only from its running nodes. */
        terminal_line(out, "Received    %s, with %s on disk",
                      format_bytes((uint64_t)json_get_int(status, "bytes")).text,
                      format_bytes((uint64_t)json_get_int(status, "disk_bytes")).text);
    if (strcmp(json_get_text(status, "state"), "running") == 0)
        terminal_line(out, "Rate        %.1f requests a second, %s/s", json_get_real(status, "rate"),
                      format_bytes((uint64_t)json_get_int(status, "bytes_per_second")).text);
    if (*json_get_text(status, "limit"))
        terminal_line(out, "Limited by  %s", json_get_text(status, "limit"));
    if (json_get_int(status, "time_needed"))
        terminal_line(out, "Time needed %s for the present queue", duration_in(status, "time_needed").text);
    print_nodes(status, out);
    print_alerts(status, out);
    print_busiest(status, out);
    print_leftovers(status, out);
    print_counts("Requests that went wrong:", json_object_get(status, "errors"), failure_help_by_name, out);
}

static void print_if_there(const char *label, const json_t *object, const char *name, buf *out)
{
    if (*json_get_text(object, name))
        terminal_line(out, "%-12s%s", label, json_get_text(object, name));
}

static void print_list(const char *label, const char *later_label, const json_t *list, buf *out)
{
    size_t i;
    json_t *item;
    json_array_foreach (list, i, item)
        terminal_line(out, "%-12s%s", i ? later_label : label, json_span(item).ptr);
}

static void print_origin(const json_t *origin, buf *out)
{
    terminal_line(out, "Origin      %s (%s queued)", json_get_text(origin, "origin"),
                  count_in(origin, "queued").text);
    print_if_there("  trouble", origin, "trouble", out);
    print_if_there("  parked to", origin, "parked_until", out);
    span file = json_span(json_object_get(origin, "robots"));
    const char *fetched = json_get_text(origin, "robots_fetched_at");
    terminal_line(out, "  robots.txt %s%s",
                  !*fetched  ? "not read yet"
                  : file.len ? "as of "
                             : "has no rules, as of ",
                  fetched);
    for (int shown = 0; file.len && shown <= 20; shown++) {
        span line = span_line(&file);
        terminal_line(out, "    %.*s", SPAN_ARG(shown < 20 ? line : SPAN("...")));
    }
}

void print_host(const json_t *detail, buf *out)
{
    print_if_there("Host", detail, "host", out);
    print_if_there("Address", detail, "address", out);
    terminal_line(out, "URLs        %s queued, %s fetched, %s failed", count_in(detail, "queued").text,
                  count_in(detail, "fetched").text, count_in(detail, "failed").text);
    terminal_line(out, "Pause       %s, by %s", duration_in(detail, "pause").text,
                  json_get_text(detail, "pause_cause"));
    print_if_there("Held up", detail, "parked", out);
    print_if_there("Next turn", detail, "next_turn", out);
    size_t i;
    json_t *origin;
    json_array_foreach (json_object_get(detail, "origins"), i, origin)
        print_origin(origin, out);
    print_list("Next URLs", "", json_object_get(detail, "next"), out);
}

static void print_rendering(const json_t *notes, buf *out)
{
    size_t i;
    json_t *refusal, *refused = json_object_get(notes, "refused");
    terminal_line(out, "  rendered  with %s: %s",
                  format_amount(json_get_int(notes, "requests"), "request").text,
                  json_get_text(notes, "why"));
    print_if_there("  cut short", notes, "cut", out);
    json_array_foreach (refused, i, refusal)
        terminal_line(out, "  refused   %s: %s", json_get_text(refusal, "url"),
                      json_get_text(refusal, "why"));
    print_more(json_get_int(notes, "refusals"), json_array_size(refused), out);
    const char *url_text;
    json_t *status;
    json_object_foreach (json_object_get(notes, "denied"), url_text, status)
        terminal_line(out, "  denied    %s: the server answered %lld", url_text, json_integer_value(status));
}

static void print_visit(const json_t *visit, buf *out)
{
    if (*json_get_text(visit, "error") && !json_get_int(visit, "status"))
        terminal_line(out, "Visit       %s: %s", json_get_text(visit, "fetched_at"),
                      json_get_text(visit, "error"));
    else
        terminal_line(out, "Visit       %s: %lld %s, %s in %s, from %s%s%s",
                      json_get_text(visit, "fetched_at"), json_get_int(visit, "status"),
                      json_get_text(visit, "content_type"),
                      format_bytes((uint64_t)json_get_int(visit, "size")).text,
                      duration_in(visit, "seconds").text, json_get_text(visit, "address"),
                      *json_get_text(visit, "protocol") ? " over " : "", json_get_text(visit, "protocol"));
    print_if_there("  duplicate of ", visit, "duplicate_of", out);
    if (json_is_object(json_object_get(visit, "render")))
        print_rendering(json_object_get(visit, "render"), out);
    else if (json_is_true(json_object_get(visit, "shell")))
        terminal_line(out, "  it looks like a shell, and its scripts were not run (see --render)");
}

void print_explanation(const json_t *explanation, buf *out)
{
    const char *reason = json_get_text(explanation, "reason");
    const json_t *robots = json_object_get(explanation, "robots");
    print_if_there("URL", explanation, "url", out);
    print_if_there("Known as", explanation, "known_as", out);
    terminal_line(out, "State       %s%s%s%s: %s", json_get_text(explanation, "state"), *reason ? " (" : "",
                  reason, *reason ? ")" : "", json_get_text(explanation, "why"));
    print_if_there("Node", explanation, "node", out);
    const char *ruling = json_is_true(json_object_get(robots, "allowed")) ? "allows" : "forbids";
    if (json_get_int(robots, "line"))
        terminal_line(out, "robots.txt  %s it at line %lld: %s", ruling, json_get_int(robots, "line"),
                      json_get_text(robots, "rule"));
    else if (json_is_object(robots))
        terminal_line(out, "robots.txt  has no rule for it");
    if (json_object_get(explanation, "depth"))
        terminal_line(out, "Depth       %lld%s", json_get_int(explanation, "depth"),
                      json_is_true(json_object_get(explanation, "seed")) ? ", a seed" : "");
    if (json_get_int(explanation, "visit"))
        print_if_there("Checked", explanation, "checked_at", out);
    print_if_there("Next visit", explanation, "next_visit", out);
    print_list("Found on", "  from", json_object_get(explanation, "found_on"), out);
    print_list("Similar", "", json_object_get(explanation, "similar"), out);
    size_t i;
    json_t *visit;
    json_array_foreach (json_object_get(explanation, "visits"), i, visit)
        print_visit(visit, out);
}
