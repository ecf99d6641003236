#include "dashboard/feeds.h"

#include "base/digest.h"
#include "dashboard/api.h"
#include "notify/template.h"

#define EVENTS_AT_ONCE 500
#define ATOM_ENTRIES 100
#define QUIET_SAMPLES 15 /* Then its place goes out, which finds a client that has gone. */

typedef struct stream {
    watched_crawl *crawl;
    sampler *sampler;
    bool (*fill)(struct stream *s);
    uint64_t samples_seen;
    json_t *question;
    buf pending;
    size_t sent;
} stream;

static void add_event(stream *s, const char *name, const json_t *data)
{
    buf_printf(&s->pending, "event: %s\ndata: ", name);
    json_write(data, &s->pending);
    buf_add_text(&s->pending, "\n\n");
}

/* A client that has had no event yet must still be able to say where it was. */
static void add_place(stream *s)
{
    buf_printf(&s->pending, "id: %lld\n\n", json_get_int(s->question, "since"));
}

static bool fill_status(stream *s)
{
    const char *name = s->samples_seen ? "sample" : "history";
    json_t *sample = sampler_next(s->sampler, &s->samples_seen);
    if (!sample)
        return false;
    add_event(s, name, json_object_get(sample, "history"));
    add_event(s, "totals", json_object_get(sample, "totals"));
    json_decref(sample);
    return true;
}

static bool fill_changes(stream *s)
{
    for (int quiet = 0; quiet < QUIET_SAMPLES; quiet++) {
        json_t *page = crawl_ask(s->crawl, json_incref(s->question), NULL, &(error){""}), *event;
        size_t i;
        json_array_foreach (json_object_get(page, "events"), i, event) {
            buf_printf(&s->pending, "id: %lld\n", json_get_int(event, "cursor"));
            add_event(s, "change", event);
        }
        if (page)
            json_put_int(s->question, "since", json_get_int(page, "cursor"));
        json_decref(page);
        if (s->pending.len)
            return true;
        json_t *sample = sampler_next(s->sampler, &s->samples_seen);
        if (!sample)
            return false;
        json_decref(sample);
    }
    add_place(s);
    return true;
}

static ssize_t read_stream(void *context, uint64_t position, char *to, size_t most)
{
    (void)position;
    stream *s = context;
    if (s->sent == s->pending.len) {
        s->sent = s->pending.len = 0;
        if (!s->fill(s))
            return MHD_CONTENT_READER_END_OF_STREAM;
    }
    span part = span_first(span_after(buf_span(&s->pending), s->sent), most);
    memcpy(to, part.ptr, part.len);
    s->sent += part.len;
    return (ssize_t)part.len;
}

static void free_stream(void *context)
{
    stream *s = context;
    json_decref(s->question);
    buf_free(&s->pending);
    free(s);
}

static void start_stream(const request *r, bool (*fill)(stream *), json_t *question, response *out)
{
    stream *s = mem_zeroed(sizeof *s);
    *s = (stream){r->crawl, r->sampler, fill, .question = question};
    buf_add_text(&s->pending, "retry: 2000\n\n");
    if (question)
        add_place(s);
    out->type = "text/event-stream";
    out->stream = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 32 * KIB, read_stream, s, free_stream);
}

void feed_status(const request *r, response *out)
{
    start_stream(r, fill_status, NULL, out);
}

/* A client that comes back names the last event that it had. A new one starts at ?since=, or else now. */
void feed_changes(const request *r, response *out)
{
    error err;
    uint64_t last;
    json_t *probe = question_in(r, "changes", 0), *question = question_in(r, "changes", EVENTS_AT_ONCE);
    json_object_del(probe, "since");
    json_put_int(probe, "limit", 0);
    json_put_int(question, "limit", EVENTS_AT_ONCE);
    json_put_int(probe, "until", 1); /* Any cursor makes it a question for this folder. */
    json_t *now = crawl_ask(r->crawl, probe, NULL, &err);
    if (span_to_number(span_of(request_header(r, "Last-Event-ID")), &last))
        json_put_int(question, "since", (int64_t)MIN(last, INT64_MAX));
    if (!json_object_get(question, "since"))
        json_put_int(question, "since", json_get_int(now, "cursor"));
    if (now)
        start_stream(r, fill_changes, json_incref(question), out);
    else
        respond_error(out, MHD_HTTP_BAD_REQUEST, err.text);
    json_decref(question);
    json_decref(now);
}

void feed_atom(const request *r, response *out)
{
    error err;
    json_t *page = crawl_ask(r->crawl, question_in(r, "changes", ATOM_ENTRIES), NULL, &err),
           *events = json_object_get(page, "events"), *event;
    if (!page) {
        respond_error(out, MHD_HTTP_BAD_REQUEST, err.text);
        return;
    }
    unsigned long long id = hash_of(span_of(r->config->folder), 0);
    out->type = "application/atom+xml; charset=utf-8";
    buf_printf(
        &out->body,
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<feed xmlns=\"http://www.w3.org/2005/Atom\">\n"
        "<title>Changes found by "
        "tiptoe</title><id>urn:tiptoe:%llx</id><author><name>tiptoe</name></author><updated>%s</updated>\n",
        id,
        json_array_size(events) ? json_get_text(json_array_get(events, 0), "fetched_at")
                                : format_rfc3339(clock_wall()).text);
    size_t i;
    json_array_foreach (events, i, event) {
        buf_printf(&out->body, "<entry><id>urn:tiptoe:%llx:", id);
        template_fill("{{cursor}}:{{fetched_at}}</id><title type=\"text\">{{change}}: {{url}}</title><link "
                      "href=\"{{url}}\"/>"
                      "<category term=\"{{change}}\"/><updated>{{fetched_at}}</updated></entry>\n",
                      event, escape_markup, &out->body);
    }
    buf_add_text(&out->body, "</feed>\n");
    json_decref(page);
}
