#include "crawler/rendered.h"

#include "parser/content_types.h"
#include "parser/shells.h"
#include "url/host.h"

#include <stdio.h>

#define LEAST_GAIN_BYTES 20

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

bool is_lost(const job *part)
{
    failure f = part->record.failure;
    return f && f != FAILURE_PRIVATE && failure_blame(f) != BLAME_URL &&
           (!part->part.is_cross_site || part->part.is_code);
}

static void write_notes(const page_in_browser *page, buf *out)
{
    const render_task *task = &page->task;
    json_t *notes =
        json_pack("{ss si si sO* ss*}", "why", page->job->page.reason, "requests", (int)task->requests,
                  "refusals", (int)task->refusals, "refused", task->refused, "cut", task->cut);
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
 * nothing. */
static bool is_spoilt(const page_in_browser *page, const document *served, const document *shown)
{
    bool is_poor = !shown->is_rendered || !measure_page(shown, LITTLE_TEXT).text ||
                   (page->has_lost_part && measure_page(shown, LITTLE_TEXT).text < LITTLE_TEXT);
    if (page->job->page.was_rendered)
        return (page->task.cut || page->has_lost_part) && is_poor;
    return page->has_lost_part && is_poor && looks_like_shell(served);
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
    if (is_redirect)
        return;
    if (is_spoilt(page, &served, &shown)) {
        r->failure = FAILURE_RENDER;
        r->detail = span_of(task->cut ? task->cut : "a request that it needs has failed");
        r->has_body = false;
        return;
    }
    if (has_wiped_page(task, &served, &shown))
        shown = served;
    if (shown.is_rendered)
        keep_document(j, &shown, c);
    links_find(&shown, &(link_sink){link_encode, &j->links, s->assets, s->has_login, .is_a_set = true});
    if (task->navigation.len)
        link_encode(&j->links, &(found_link){buf_span(&task->navigation)});
}
