#include "crawler/reading.h"

#include "base/coding.h"
#include "base/headers.h"
#include "crawler/bodies.h"
#include "crawler/stand_ins.h"
#include "dedup/recent.h"
#include "fetch/retry_after.h"
#include "frontier/rules.h"
#include "parser/content_types.h"
#include "parser/shells.h"
#include "robots/robots.h"
#include "url/shape.h"

#define LEAST_SITEMAP_BYTES (50 * MIB)
#define MOST_ROBOTS_DECODED (16 * MIB)
#define LEAST_CACHE_BYTES (64 * KIB)
#define MOST_LINKS_OF_ANY_SHELL 300 /* Which spares most large pages a closer look. */
#define MOST_TYPE_BYTES 100
#define MOST_SCANNED_BYTES (256 * MIB)

struct reader {
    const settings *settings;
    body_decoder bodies;
    size_t largest_held;
    bool needs_files;
    recent *recent;
    buf location;
    job *job;
    bool page_is_dated, page_is_copy;
    link_sink sink;
};

/* Such a link may be skipped for the page that it is on, so the same one from another page must get through.
 */
static bool may_be_trap_here(const reader *r, span link)
{
    url to;
    const url *page = &r->job->url;
    return (r->page_is_copy && span_starts(link, url_folder(page))) ||
           (r->page_is_dated && url_view(link, &to) &&
            shape_leaves_the_present(page, &to, r->job->record.fetched_at));
}

/* A link's flags and its page's depth decide how it is judged, so a change in either passes it on again. */
static void on_link(void *context, const found_link *link)
{
    reader *r = context;
    const discovery *page = &r->job->discovery;
    if ((page->flags & (FOUND_AS_ASSET | FOUND_AS_SITEMAP)) || link->modified ||
        may_be_trap_here(r, link->url) || !recent_check(r->recent, link->url, link->flags, page->depth))
        link_encode(&r->job->links, link);
}

reader *reader_new(const settings *s, size_t cache_bytes, size_t largest_held)
{
    reader *r = mem_zeroed(sizeof *r);
    *r = (reader){.settings = s,
                  .bodies = {coder_new()},
                  .largest_held = largest_held,
                  .recent = recent_new(cache_bytes),
                  .sink = {.found = on_link,
                           .context = r,
                           .wants_assets = s->assets,
                           .wants_all = s->checks,
                           .reads_labels = s->has_login,
                           .is_a_set = true}};
    return r;
}

void reader_free(reader *r)
{
    if (!r)
        return;
    body_decoder_free(&r->bodies);
    recent_free(r->recent);
    buf_free(&r->location);
    free(r);
}

size_t job_most_bytes(const job *j, const settings *s)
{
    if (j->kind == JOB_ROBOTS)
        return 2 * ROBOTS_MOST_BYTES;
    if (j->kind == JOB_PART)
        return LARGEST_HELD_BODY;
    return j->discovery.flags & FOUND_AS_SITEMAP ? MAX((size_t)s->max_size, LEAST_SITEMAP_BYTES)
                                                 : (size_t)s->max_size;
}

static bool keeps_type(const job *j, const settings *s, int status, span media_type)
{
    return j->kind == JOB_ROBOTS || takes_any_type(s, j->discovery.flags) || !status_is_success(status) ||
           settings_keep_type(s, media_type);
}

bool job_wants_body(const job *j, const settings *s, int status, span headers, span *signature)
{
    span declared = declared_media_type(headers);
    /* A seed may be a gzipped sitemap, which only its body can show. */
    if (!declared.len || keeps_type(j, s, status, declared) ||
        ((j->discovery.flags & FOUND_AS_SEED) && span_ends(j->url.path, ".gz")))
        return true;
    /* Downloads come under any name. A compressed one shows what it is only at its end. */
    bool is_coded = coding_applies(headers_get(headers, "content-encoding"));
    *signature = is_coded ? SPAN("") : SPAN(PDF_SIGNATURE);
    return settings_keep_type(s, SPAN("application/pdf")) &&
           !media_type_is_among(declared, "image audio video font") &&
           (!is_coded || span_ends(declared, "octet-stream") || span_ends(declared, "download") ||
            span_ends(declared, "pdf"));
}

static void read_outcome(job *j, const fetch_reply *reply)
{
    fetch_record *r = &j->record;
    r->fetched_at = clock_wall();
    r->took = reply->took;
    j->turn.status = r->status = reply->status;
    r->failure = status_is_transient(reply->status) ? FAILURE_STATUS : reply->failure;
    r->marks = (reply->is_unverified ? MARK_UNVERIFIED : 0) | (reply->has_login ? MARK_SIGNED_IN : 0);
    r->upload = buf_span(&j->part.upload);
    j->turn.sent = reply->sent;
    j->turn.address = reply->address;
    j->turn.latency = reply->latency;
    j->turn.wire_bytes = reply->headers.len + reply->body_bytes;
    j->body_bytes = reply->body_bytes;
    j->unwanted_type = reply->unwanted;
    if (status_is_overload(reply->status))
        j->turn.retry_after = retry_after_of(buf_span(&reply->headers), r->fetched_at);
}

/* Neither is ever a file in gzip, so its server has compressed it once more than it says. */
static bool hides_a_coding(const job *j, const fetch_reply *reply, span body)
{
    return is_gzip(body) && (j->kind == JOB_ROBOTS ||
                             (span_is(declared_media_type(buf_span(&reply->headers)), "text/html") &&
                              !span_ends(j->url.path, "gz") && !(j->discovery.flags & FOUND_AS_SITEMAP)));
}

/* False if there is no whole body. */
static bool decode(reader *r, job *j, const fetch_reply *reply, size_t limit, span *body)
{
    size_t held = j->kind == JOB_PAGE && !r->bodies.folder ? MIN(limit, r->largest_held) : limit;
    failure f = body_decode(&r->bodies, reply, held, body);
    if (!f && hides_a_coding(j, reply, *body)) {
        body_decoder_add_coding(&r->bodies, "gzip");
        f = body_decode(&r->bodies, reply, held, body);
    }
    r->needs_files = held < limit && !reply->failure && (f == FAILURE_TOO_LARGE || body->len > held);
    j->record.failure = status_is_transient(reply->status) ? FAILURE_STATUS : f;
    j->record.detail = f == reply->failure ? j->record.detail : SPAN("");
    return !f && !r->needs_files;
}

static void read_robots(reader *r, job *j, fetch_reply *reply)
{
    document doc = {j->url, buf_span(&reply->headers)};
    /* Only the start of a robots.txt is read, so one that is too large is no failure. */
    if (reply->failure == FAILURE_TOO_LARGE && reply_body(reply).len >= ROBOTS_MOST_BYTES)
        reply->failure = FAILURE_NONE;
    if (!decode(r, j, reply, MOST_ROBOTS_DECODED, &doc.body))
        return;
    doc.media_type = document_media_type(doc.headers, doc.body);
    if (!refuse_stand_in(j, reply, &doc, NULL) && status_is_success(reply->status))
        buf_add(&j->body, span_first(doc.body, ROBOTS_MOST_BYTES));
}

static void find_links(reader *r, job *j, const document *doc)
{
    r->job = j;
    r->page_is_dated = shape_year(&j->url);
    r->page_is_copy = recent_check(r->recent, sha256_span(&j->record.sha256), UINT16_MAX, 0);
    j->is_html = document_is_html(doc);
    links_find(doc, &r->sink);
    j->record.detail = span_of(r->sink.problem);
}

/* They must get through when another page has them. */
static void drop_links(reader *r, job *j)
{
    if (j->links.len)
        recent_clear(r->recent);
    j->links.len = 0;
}

static void judge_scripts(reader *r, job *j, const document *doc)
{
    bool is_shell = r->sink.has_script && r->sink.count <= MOST_LINKS_OF_ANY_SHELL && looks_like_shell(doc);
    j->record.marks |= is_shell ? MARK_SHELL : 0;
    if (!j->page.mode || j->record.failure || (j->discovery.flags & FOUND_AS_SITEMAP) ||
        doc->body.len > LARGEST_HELD_BODY)
        return;
    j->page.reason = j->page.mode == RENDER_ALWAYS ? "--render always"
                     : is_shell                    ? "it has scripts and little text"
                     : j->url.route.len            ? "it is a route of a rendered page"
                     : j->page.was_rendered        ? "it was rendered before"
                                                   : NULL;
    if (j->page.reason)
        drop_links(r, j);
}

static void read_page(reader *r, job *j, fetch_reply *reply)
{
    fetch_record *record = &j->record;
    document doc = {j->url, buf_span(&reply->headers), .is_sitemap = j->discovery.flags & FOUND_AS_SITEMAP,
                    .robots_token = r->settings->token};
    record->media_type = declared_media_type(doc.headers);
    if (reply->unwanted)
        refuse_stand_in(j, reply, &doc, NULL);
    if (reply->unwanted || !decode(r, j, reply, job_most_bytes(j, r->settings), &doc.body))
        return;
    record->media_type = doc.media_type = document_media_type(doc.headers, doc.body);
    doc.is_sitemap |= (j->discovery.flags & FOUND_AS_SEED) && is_gzip(doc.body);
    if (!doc.is_sitemap && !keeps_type(j, r->settings, reply->status, doc.media_type)) {
        j->unwanted_type = true;
        refuse_stand_in(j, reply, &doc, NULL);
        return;
    }
    record->sha256 = sha256_of(doc.body);
    record->size = doc.body.len;
    span body = doc.body;
    doc.body = span_first(body, doc.is_sitemap || span_ends(doc.media_type, "ml") ? MOST_SCANNED_BYTES
                                                                                  : LARGEST_HELD_BODY);
    bool is_scanned =
        status_is_success(reply->status) && !j->is_probe && (j->kind == JOB_PAGE || r->settings->assets);
    if (is_scanned)
        find_links(r, j, &doc);
    if (refuse_stand_in(j, reply, &doc, is_scanned ? &r->sink : NULL)) {
        drop_links(r, j);
        return;
    }
    if (is_scanned && j->is_html && j->kind == JOB_PAGE)
        judge_scripts(r, j, &doc);
    record->has_body = true;
    if (is_scanned && doc.body.len < body.len && content_type_of(&doc)->find_links)
        record->detail = SPAN("it is so large that only the links of its start were read");
    body_pack(&r->bodies, j, reply, body);
}

static void read_redirect(reader *r, job *j, span headers)
{
    span target = headers_get(headers, "location");
    if (!target.len)
        j->record.detail = SPAN("it redirects, but does not say where");
    else if (url_parse(target, &j->url, NULL, &r->location) != URL_OK)
        j->record.detail = SPAN("it redirects to something that is not an http or https URL");
    j->record.location = buf_span(&r->location);
    j->sets_cookie = headers_get(headers, "set-cookie").len;
    /* Where a redirect leads is all that matters of it, whatever became of its body. */
    if (j->record.location.len)
        j->record.failure = FAILURE_NONE;
}

/* Copies what the record borrows into the job. */
static void keep_texts(job *j)
{
    fetch_record *r = &j->record;
    r->media_type = span_first(r->media_type, MOST_TYPE_BYTES);
    span *texts[] = {&r->media_type, &r->detail, &r->address, &r->request, &r->response, &r->location};
    size_t total = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        total += texts[i]->len;
    buf_grow(&j->texts, total);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        size_t start = j->texts.len;
        (texts[i] == &r->media_type ? buf_add_lower : buf_add)(&j->texts, *texts[i]);
        *texts[i] = (span){j->texts.ptr + start, texts[i]->len};
    }
}

bool read_reply(reader *r, job *j, fetch_reply *reply)
{
    read_outcome(j, reply);
    fetch_record *record = &j->record;
    address_text address = address_format(&reply->address);
    record->detail = span_of(reply->detail);
    record->address = span_of(address.text);
    record->protocol = span_of(reply->protocol);
    record->request = reply->request_headers;
    record->response = buf_span(&reply->headers);
    r->bodies.codings.len = 0;
    headers_join(record->response, "content-encoding", &r->bodies.codings);
    r->needs_files = false;
    if (j->kind == JOB_ROBOTS)
        read_robots(r, j, reply);
    else
        read_page(r, j, reply);
    body_decoder_reset(&r->bodies);
    if (r->needs_files)
        return false;
    r->location.len = 0;
    if (status_is_redirect(reply->status) && !failure_is_stand_in(record->failure) &&
        record->failure != FAILURE_COOKIES && record->failure != FAILURE_SENT_AWAY)
        read_redirect(r, j, record->response);
    if (reply->issuer.len && url_parse(reply->issuer, NULL, NULL, &r->location) == URL_OK)
        record->location = buf_span(&r->location);
    j->turn.failure = record->failure;
    keep_texts(j);
    return true;
}

void read_large_reply(const settings *s, const char *folder, job *j, fetch_reply *reply)
{
    reader *r = reader_new(s, LEAST_CACHE_BYTES, 0);
    r->bodies.folder = folder;
    read_reply(r, j, reply);
    reader_free(r);
}
