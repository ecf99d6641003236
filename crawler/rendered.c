#include "crawler/rendered.h"

#include "parser/content_types.h"
#include "parser/shells.h"
#include "url/host.h"
#include "url/logins.h"

#include <stdio.h>

#define LEAST_GAIN_BYTES 20
#define MOST_DENIALS 20

job *job_for_request(const job *page, const page_request *request)
{
    char route[32] = "";
    if (request->is_post)
        snprintf(route, sizeof route, POST_ROUTE "%016llx", (unsigned long long)hash_of(request->upload, 0));
    job *j = mem_checked(job_new(JOB_PART, request->url.text, span_of(route)));
    j->discovery.depth = page->discovery.depth;
    j->part =
        (page_part){request->id,
                    page->page.id,
                    page->host,
                    .is_post = request->is_post,
                    .is_code = request->is_code,
                    .is_cross_site = !span_equal(host_domain(request->url.host), host_domain(page->url.host)),
                    .is_for_revisit = page->is_revisit};
    buf_add(&j->part.page_url, page->url.text);
    buf_add(&j->part.upload, request->upload);
    buf_add(&j->headers, request->headers);
    return j;
}

void describe_trouble(const job *part, buf *out)
{
    const fetch_record *r = &part->record;
    buf_add(out, buf_span(&part->part.refusal));
    if (r->failure == FAILURE_STATUS)
        buf_printf(out, "the server answered %d", r->status);
    else
        buf_add_text(out, failure_help(r->failure));
}

static bool is_lost(const job *part)
{
    failure f = part->record.failure;
    return f && f != FAILURE_PRIVATE && failure_blame(f) != BLAME_URL &&
           (!part->part.is_cross_site || part->part.is_code);
}

/* Data that is not found may be gone for good, which is a change. */
static bool is_denied(const job *part)
{
    int status = part->record.status;
    return part->part.is_code ? status >= 400 : status == 401 || status == 403;
}

void note_answer(page_in_browser *page, const job *part)
{
    page->has_lost_part |= is_lost(part);
    if (!is_denied(part) || json_object_size(page->denied) == MOST_DENIALS)
        return;
    page->denied = page->denied ? page->denied : json_object();
    span name =
        span_between(part->url.text.ptr, span_end(part->url.path)); /* Its query may be new each time. */
    json_object_setn_new(page->denied, name.ptr, name.len, json_integer(part->record.status));
}

static bool has_new_denial(const page_in_browser *page)
{
    json_t *notes = page->denied ? json_read(buf_span(&page->job->page.last_notes)) : NULL, *status;
    const char *name;
    bool has = false;
    json_object_foreach (page->denied, name, status)
        has |= !json_object_get(json_object_get(notes, "denied"), name);
    json_decref(notes);
    return has;
}

static void write_notes(const page_in_browser *page, buf *out)
{
    const render_task *task = &page->task;
    json_t *notes = json_pack("{ss si si sO* sO* ss*}", "why", page->job->page.reason, "requests",
                              (int)task->requests, "refusals", (int)task->refusals, "refused", task->refused,
                              "denied", page->denied, "cut", task->cut);
    json_write(notes, out);
    json_decref(notes);
}

static bool has_gained(const document *served, const document *rendered)
{
    page_measure before = measure_page(served, SIZE_MAX), after = measure_page(rendered, SIZE_MAX);
    return after.text > before.text + LEAST_GAIN_BYTES || after.links > before.links ||
           (after.text && !before.text);
}

static void keep_document(job *j, const document *rendered, coder *c)
{
    j->record.rendered = (body_ref){sha256_of(rendered->body), rendered->body.len};
    coder_zstd(c, rendered->body, &j->page.rendered);
}

/* What is only a part of a page must not take a whole one's place, nor pass for one if it shows next to
 * nothing. Many a good page is denied something, so that counts only where it is new, or leaves no text. */
static bool is_spoilt(const page_in_browser *page, const document *served, const document *shown,
                      bool is_redirect)
{
    size_t text = shown->is_rendered ? measure_page(shown, LITTLE_TEXT).text : 0;
    bool lacks_part = page->has_lost_part && !is_redirect && text < LITTLE_TEXT;
    if (page->job->page.was_rendered)
        return lacks_part || (page->task.cut && !is_redirect && !text) ||
               (has_new_denial(page) && text < LITTLE_TEXT);
    return (lacks_part || (page->denied && !text && !page->job->page.has_gained)) && looks_like_shell(served);
}

static bool is_sent_to_sign_in(const page_in_browser *page)
{
    const job *j = page->job;
    return (j->record.marks & MARK_SIGNED_IN) && page->denied &&
           url_signs_in(buf_span(&page->task.navigation)) && !url_asks_for_password(j->url.target);
}

/* A script that is refused its data may put an error in the place of all that the server had written. */
static bool has_wiped_page(const render_task *task, const document *served, const document *shown)
{
    return task->refusals && measure_page(shown, LITTLE_TEXT).text < LITTLE_TEXT &&
           measure_page(served, 2 * LITTLE_TEXT).text >= 2 * LITTLE_TEXT;
}

void read_rendered(const page_in_browser *page, span served_body, const settings *s, coder *c)
{
    const render_task *task = &page->task;
    job *j = page->job;
    fetch_record *r = &j->record;
    document served = {j->url, r->response, r->media_type, served_body, .robots_token = s->token},
             shown = served;
    if ((shown.is_rendered = task->document.len))
        shown.body = buf_span(&task->document);
    bool is_redirect = task->navigation.len && measure_page(&shown, LITTLE_TEXT).text < LITTLE_TEXT;
    buf *texts = &j->page.texts;
    buf_add(texts, is_redirect ? buf_span(&task->navigation) : SPAN(""));
    size_t location_len = texts->len;
    write_notes(page, texts);
    r->location = span_first(buf_span(texts), location_len);
    r->render_notes = span_after(buf_span(texts), location_len);
    j->page.has_gained = task->navigation.len || has_gained(&served, &shown);
    r->failure = is_redirect && is_sent_to_sign_in(page)         ? FAILURE_SIGNED_OUT
                 : is_spoilt(page, &served, &shown, is_redirect) ? FAILURE_RENDER
                                                                 : r->failure;
    if (r->failure) {
        r->detail = span_of(task->cut ? task->cut : "a request that it needs has failed");
        r->location = SPAN("");
        r->has_body = false;
    }
    if (r->failure || is_redirect)
        return;
    if (has_wiped_page(task, &served, &shown))
        shown = served;
    if (shown.is_rendered)
        keep_document(j, &shown, c);
    links_find(&shown, &(link_sink){link_encode, &j->links, s->assets, s->has_login, .is_a_set = true});
    if (task->navigation.len)
        link_encode(&j->links, &(found_link){buf_span(&task->navigation)});
}
