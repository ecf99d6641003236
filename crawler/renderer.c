#include "crawler/renderer.h"

#include "base/slots.h"
#include "base/thread.h"
#include "crawler/rendered.h"
#include "parser/html_charset.h"
#include "render/tabs.h"

#include <errno.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

/* Of --memory. A tab with an ordinary page takes about half of the first. */
#define BYTES_PER_TAB (128 * MIB)
#define LEAST_PAGE_MEMORY (128 * MIB)
#define MOST_PAGE_MEMORY (2048 * MIB)
#define MOST_TABS 64
#define MOST_DOCUMENT_BYTES (32 * MIB)

struct renderer {
    const settings *settings;
    inbox *inbox;
    browser_config config;
    render_listener listener;
    tabs *tabs;
    coder *coder;
    buf decoded;
    char content_type[160];
    pthread_t thread;
    int doorbell;

    pthread_mutex_t lock;
    job *arrivals;
    slot_set recalled;
    bool is_stopped, has_failed;
    error failure;
};

static page_reply reply_of(renderer *r, const job *j)
{
    coder_decode(r->coder, span_of(j->codings), buf_span(&j->body), 2 * j->record.size + MIB, &r->decoded);
    return (page_reply){j->record.status, j->record.response, buf_span(&r->decoded), j->part.fresh_for};
}

/* The browser is told what we take the page for, so that its text is the same with scripts and without. */
static page_reply on_load(void *context, render_task *task)
{
    renderer *r = context;
    const job *j = page_of(task)->job;
    page_reply reply = reply_of(r, j);
    document doc = {j->url, reply.headers, j->record.media_type, reply.body};
    snprintf(r->content_type, sizeof r->content_type, "%.*s; charset=%s", SPAN_ARG(doc.media_type),
             html_charset(&doc, &(span){reply.body.ptr, reply.body.len})->name);
    reply.content_type = span_of(r->content_type);
    return reply;
}

static void send_to_frontier(renderer *r, job *j)
{
    j->is_from_browser = j->turn.is_urgent = true;
    inbox_put(r->inbox, j);
}

static void on_ask(void *context, render_task *task, const page_request *request)
{
    send_to_frontier(context, job_for_request(page_of(task)->job, request));
}

static void on_done(void *context, render_task *task)
{
    renderer *r = context;
    page_in_browser *page = page_of(task);
    job *j = page->job;
    if (task->is_withdrawn)
        j->record.failure = FAILURE_WITHDRAWN;
    else
        read_rendered(page, reply_of(r, j).body, r->settings, r->coder);
    json_decref(task->refused);
    json_decref(page->denied);
    buf_free(&task->document);
    buf_free(&task->navigation);
    free(page);
    buf_reset(&r->decoded);
    send_to_frontier(r, j);
}

static bool is_in_slots(const render_task *task, const void *slots)
{
    return slots_have(slots, host_slot(task->site));
}

static bool has_asked_for(const render_task *task, const void *part)
{
    return page_of(task)->job->page.id == ((const job *)part)->part.page_id;
}

static void take_answer(renderer *r, job *j)
{
    buf trouble = {0};
    describe_trouble(j, &trouble);
    page_reply reply = trouble.len ? (page_reply){0} : reply_of(r, j);
    render_task *task =
        j->record.failure == FAILURE_WITHDRAWN
            ? NULL
            : tabs_answer(r->tabs, j->part.id, trouble.len ? NULL : &reply, buf_span(&trouble));
    if (task)
        note_answer(page_of(task), j);
    else if (j->record.failure == FAILURE_WITHDRAWN)
        tabs_withdraw(r->tabs, has_asked_for, j);
    buf_free(&trouble);
    job_free(j);
}

static void take_job(renderer *r, job *j)
{
    if (j->kind == JOB_PART) {
        take_answer(r, j);
        return;
    }
    page_in_browser *page = mem_zeroed(sizeof *page);
    *page = (page_in_browser){{.url = j->url, .site = j->host}, j};
    tabs_add(r->tabs, &page->task);
}

/* Gives whether to go on. */
static bool take_arrivals(renderer *r)
{
    eventfd_read(r->doorbell, &(eventfd_t){0});
    pthread_mutex_lock(&r->lock);
    job *jobs = r->arrivals;
    slot_set recalled = r->recalled;
    bool goes_on = !r->is_stopped;
    r->arrivals = NULL;
    r->recalled = (slot_set){{0}};
    pthread_mutex_unlock(&r->lock);
    for (job *next; jobs; jobs = next) {
        next = jobs->next;
        take_job(r, jobs);
    }
    if (memcmp(&recalled, &(slot_set){{0}}, sizeof recalled) != 0)
        tabs_withdraw(r->tabs, is_in_slots, &recalled);
    return goes_on;
}

static void *run(void *context)
{
    renderer *r = context;
    error err;
    while (take_arrivals(r)) {
        if (tabs_work(r->tabs, r->doorbell, &err))
            continue;
        pthread_mutex_lock(&r->lock);
        r->failure = err;
        r->has_failed = true;
        pthread_mutex_unlock(&r->lock);
        inbox_ring(r->inbox);
        break;
    }
    tabs_free(r->tabs);
    return NULL;
}

static void free_renderer(renderer *r)
{
    job_free_list(r->arrivals);
    close(r->doorbell);
    coder_free(r->coder);
    buf_free(&r->decoded);
    free(r);
}

renderer *renderer_start(const settings *s, const char *folder, inbox *in, error *err)
{
    char *program = s->renders ? browser_find(s->browser, err) : NULL;
    if (s->renders && !program)
        return NULL;
    free(program);
    size_t memory = (size_t)s->memory;
    renderer *r = mem_zeroed(sizeof *r);
    *r = (renderer){s,
                    in,
                    {s->browser, folder, s->agent, MIN(MAX(memory / 2, LEAST_PAGE_MEMORY), MOST_PAGE_MEMORY),
                     MIN((size_t)s->max_size, MOST_DOCUMENT_BYTES), s->timeout, s->assets},
                    {on_load, on_ask, on_done, r},
                    .coder = coder_new(),
                    .doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                    .lock = PTHREAD_MUTEX_INITIALIZER};
    r->tabs = tabs_new(&r->config, (unsigned)MIN(MAX(memory / BYTES_PER_TAB, 1), MOST_TABS), &r->listener);
    if ((r->doorbell >= 0 ||
         FAIL(err, "cannot start the browser's thread: %s. See ulimit -n", strerror(errno))) &&
        thread_start(&r->thread, "render", run, r, err))
        return r;
    tabs_free(r->tabs);
    free_renderer(r);
    return NULL;
}

static void unlock_and_ring(renderer *r)
{
    pthread_mutex_unlock(&r->lock);
    eventfd_write(r->doorbell, 1);
}

void renderer_stop(renderer *r)
{
    if (!r)
        return;
    pthread_mutex_lock(&r->lock);
    r->is_stopped = true;
    unlock_and_ring(r);
    pthread_join(r->thread, NULL);
    free_renderer(r);
}

void renderer_take(renderer *r, job *j)
{
    pthread_mutex_lock(&r->lock);
    DL_APPEND(r->arrivals, j);
    unlock_and_ring(r);
}

void renderer_recall(renderer *r, unsigned slot)
{
    pthread_mutex_lock(&r->lock);
    for (unsigned each = 0; each < SLOT_COUNT; each++)
        if (slot == COMMON_SLOT || slot == each)
            slots_put(&r->recalled, each, true);
    unlock_and_ring(r);
}

bool renderer_is_sound(renderer *r, error *err)
{
    pthread_mutex_lock(&r->lock);
    bool is_sound = !r->has_failed;
    if (!is_sound)
        *err = r->failure;
    pthread_mutex_unlock(&r->lock);
    return is_sound;
}
