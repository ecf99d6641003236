#include "render/tab.h"

#include "base/digest.h"
#include "render/requests.h"

#include <stdio.h>

/* On the page's clock, in milliseconds. */
#define FIRST_ROUND_MS 10000
#define LATER_ROUND_MS 2000
/* That clock runs ahead with each page, and a page that shows the time should not be far out. */
#define MOST_LEAD_MS (30 * 60 * 1000)
#define MOST_TASKS_WITHOUT_TIME 1000
#define TIME_TO_OPEN MINUTE
#define TIME_TO_RESCUE (5 * SECOND)
#define WAIT_FOR_CODE (2 * SECOND)
#define WAIT_FOR_DATA (20 * SECOND)
#define LONGEST_REST SECOND

static const unsigned char page_script[] = {
#embed "page.js"
};

typedef enum {
    MAKING_CONTEXT,
    MAKING_TARGET,
    ATTACHING,
    IDLE,
    LEAVING, /* The last page, since only the fragment would change otherwise. */
    LOADING,
    RUNNING,
    LOOKING,
    RESTING, /* In real time, for work that goes on in other threads. */
    RESCUING,
    SPENT,
} stage;

typedef struct {
    uint64_t id;
    char *name, *url; /* The first is the browser's for it. */
    bool is_code;
} open_request;

struct tab {
    browser *browser;
    const browser_config *config;
    const render_listener *listener;
    uint64_t site;
    char context[64], target[64], session[64];
    stage stage;
    int64_t awaited, lead_ms;
    usec deadline; /* Of a stage that is not the page's own. */
    bool has_had_page;

    render_task *task;
    request_tally tally;
    buf open; /* Of open_request. */
    usec time_used, time_waited, counted_until;
    bool has_document, wants_to_leave;
};

static int64_t command(tab *t, const char *method, json_t *parameters)
{
    return browser_send(t->browser, t->session, method, parameters);
}

static void await(tab *t, stage next, const char *method, json_t *parameters)
{
    t->stage = next;
    t->awaited = command(t, method, parameters);
}

tab *tab_open(browser *b, const browser_config *config, const render_listener *listener, uint64_t site)
{
    tab *t = mem_zeroed(sizeof *t);
    *t = (tab){b, config, listener, site, .deadline = clock_steady() + TIME_TO_OPEN};
    await(t, MAKING_CONTEXT, "Target.createBrowserContext", NULL);
    return t;
}

/* Waiting for a host does not count against a page. */
static void count_time(tab *t)
{
    usec now = clock_steady();
    *(t->open.len ? &t->time_waited : &t->time_used) += now - t->counted_until;
    t->counted_until = now;
}

static void refuse(tab *t, const char *name, const char *reason)
{
    command(t, "Fetch.failRequest", json_pack("{ss ss}", "requestId", name, "errorReason", reason));
}

static void drop_requests(tab *t)
{
    BUF_EACH (t->open, open_request, r) {
        refuse(t, r->name, "Aborted");
        free(r->name);
        free(r->url);
    }
    buf_free(&t->open);
    request_tally_free(&t->tally);
}

render_task *tab_close(tab *t)
{
    render_task *task = t->task;
    drop_requests(t);
    browser_send(t->browser, "", "Target.disposeBrowserContext",
                 json_pack("{ss}", "browserContextId", t->context));
    free(t);
    return task;
}

uint64_t tab_site(const tab *t)
{
    return t->site;
}

render_task *tab_task(const tab *t)
{
    return t->task;
}

bool tab_is_idle(const tab *t)
{
    return t->stage == IDLE;
}

bool tab_is_spent(const tab *t)
{
    return t->stage == SPENT;
}

/* Scripts and styles will be in the cache when the page starts over, but data has to be asked for again. */
usec tab_yields_at(const tab *t)
{
    usec patience = WAIT_FOR_CODE;
    BUF_EACH (t->open, const open_request, r)
        patience = r->is_code ? patience : WAIT_FOR_DATA;
    return t->open.len ? t->counted_until - t->time_waited + patience : NEVER;
}

void tab_list_requests(const tab *t, buf *ids)
{
    BUF_EACH (t->open, const open_request, r)
        BUF_PUSH(ids, r->id);
}

static void navigate(tab *t, stage next, span to)
{
    await(t, next, "Page.navigate", json_pack("{so}", "url", json_text(to)));
}

static void begin(tab *t)
{
    t->time_used = t->time_waited = 0;
    t->counted_until = clock_steady();
    t->has_document = t->wants_to_leave = false;
    command(t, "Storage.clearDataForOrigin",
            json_pack("{so ss}", "origin", json_text(t->task->url.origin), "storageTypes",
                      "cookies,local_storage,indexeddb,cache_storage"));
    if (t->task->url.route.len && t->has_had_page)
        navigate(t, LEAVING, SPAN("about:blank"));
    else
        navigate(t, LOADING, t->task->url.text);
    t->has_had_page = true;
}

void tab_render(tab *t, render_task *task)
{
    t->task = task;
    if (t->stage == IDLE)
        begin(t);
}

static void finish(tab *t, bool is_spent)
{
    render_task *task = t->task;
    drop_requests(t);
    t->task = NULL;
    t->stage = is_spent || t->lead_ms > MOST_LEAD_MS ? SPENT : IDLE;
    t->listener->done(t->listener->context, task);
}

static void give_up(tab *t, const char *why)
{
    t->task->cut = t->stage == RESCUING ? t->task->cut : why;
    finish(t, true);
}

static void set_up(tab *t)
{
    command(t, "Page.enable", NULL);
    command(t, "Inspector.enable", NULL);
    command(t, "Fetch.enable", NULL);
    command(t, "Emulation.setUserAgentOverride",
            json_pack("{so}", "userAgent", json_text(span_of(t->config->agent))));
    command(t, "Page.addScriptToEvaluateOnNewDocument",
            json_pack("{ss%}", "source", page_script, sizeof page_script));
    command(t, "Emulation.setVirtualTimePolicy", json_pack("{ss}", "policy", "pause"));
    begin(t);
}

static void run(tab *t, int milliseconds)
{
    t->stage = RUNNING;
    t->lead_ms += milliseconds;
    command(t, "Emulation.setVirtualTimePolicy",
            json_pack("{ss si si}", "policy", "pauseIfNetworkFetchesPending", "budget", milliseconds,
                      "maxVirtualTimeTaskStarvationCount", MOST_TASKS_WITHOUT_TIME));
}

static void look(tab *t, stage next)
{
    await(t, next, "Runtime.evaluate",
          json_pack("{so}", "expression",
                    json_sprintf("tiptoeLook(%zu, %d)", t->config->most_document_bytes,
                                 next == RESCUING || t->task->navigation.len)));
}

/* The script in the page gives the document, or for how many milliseconds to rest before it has more time. */
static void take_look(tab *t, const json_t *value)
{
    span text = json_span(value);
    if (json_is_number(value) && t->stage == LOOKING) {
        t->stage = RESTING;
        t->deadline =
            clock_steady() + MIN(MAX(json_integer_value(value), 0), LONGEST_REST / MILLISECOND) * MILLISECOND;
    } else if (!text.len || text.len > t->config->most_document_bytes) {
        give_up(t, json_is_string(value) ? "the document grew larger than --max-size"
                                         : "the document could not be read");
    } else {
        buf_set(&t->task->document, SPAN(UTF8_BOM));
        buf_add(&t->task->document, text);
        finish(t, t->stage == RESCUING);
    }
}

static void take_result(tab *t, const json_t *result)
{
    if (t->stage <= ATTACHING && !result) {
        t->stage = SPENT;
    } else if (t->stage == MAKING_CONTEXT) {
        span_store(json_span(json_object_get(result, "browserContextId")), t->context, sizeof t->context);
        await(t, MAKING_TARGET, "Target.createTarget",
              json_pack("{ss ss sb}", "url", "about:blank", "browserContextId", t->context,
                        "enableBeginFrameControl", true));
    } else if (t->stage == MAKING_TARGET) {
        span_store(json_span(json_object_get(result, "targetId")), t->target, sizeof t->target);
        await(t, ATTACHING, "Target.attachToTarget",
              json_pack("{ss sb}", "targetId", t->target, "flatten", true));
    } else if (t->stage == ATTACHING) {
        span_store(json_span(json_object_get(result, "sessionId")), t->session, sizeof t->session);
        set_up(t);
    } else if (t->stage == LEAVING) {
        navigate(t, LOADING, t->task->url.text);
    } else if (t->stage == LOADING && (!result || *json_get_text(result, "errorText"))) {
        give_up(t, "the browser would not show it");
    } else if (t->stage == LOADING) {
        run(t, FIRST_ROUND_MS);
    } else if (t->stage == LOOKING || t->stage == RESCUING) {
        take_look(t, json_object_get(json_object_get(result, "result"), "value"));
    }
}

/* The page stays, and where it was to go is left to the crawl. */
static void on_document_request(tab *t, const char *name, const json_t *request)
{
    render_task *task = t->task;
    if (!t->has_document) {
        page_reply reply = t->listener->load(t->listener->context, task);
        command(t, "Fetch.fulfillRequest", reply_parameters(name, &reply));
        t->has_document = true;
        return;
    }
    refuse(t, name, "Aborted");
    if (t->wants_to_leave && !task->navigation.len &&
        url_parse(json_span(json_object_get(request, "url")), NULL, NULL, &task->navigation) == URL_OK) {
        url_add_route(json_span(json_object_get(request, "urlFragment")), &task->navigation);
        task->navigation.len =
            span_equal(buf_span(&task->navigation), task->url.text) ? 0 : task->navigation.len;
    }
}

static void on_part_request(tab *t, const char *name, const json_t *paused)
{
    page_request request;
    span url_text = json_span(json_object_get(json_object_get(paused, "request"), "url"));
    const char *refusal = request_judge(&t->tally, t->task, paused, &request);
    if (refusal) {
        task_note_refusal(t->task, url_text, span_of(refusal));
        refuse(t, name, "BlockedByClient");
        return;
    }
    count_time(t);
    open_request opened = {request.id = random_number(), span_copy(span_of(name)), span_copy(url_text),
                           request.is_code};
    BUF_PUSH(&t->open, opened);
    t->listener->ask(t->listener->context, t->task, &request);
}

static void on_request(tab *t, const json_t *paused)
{
    const json_t *request = json_object_get(paused, "request");
    const char *name = json_get_text(paused, "requestId");
    bool is_open = t->stage >= LOADING && t->stage < RESCUING;
    if (is_open && span_is(json_span(json_object_get(paused, "resourceType")), "Document") &&
        strcmp(json_get_text(paused, "frameId"), t->target) == 0)
        on_document_request(t, name, request);
    else if (!is_open || !t->has_document || t->task->navigation.len)
        refuse(t, name, "Aborted");
    else if (span_is(json_span(json_object_get(request, "method")), "OPTIONS"))
        command(t, "Fetch.fulfillRequest", preflight_parameters(paused));
    else
        on_part_request(t, name, paused);
}

static void take_event(tab *t, span method, const json_t *about)
{
    if (span_is(method, "Fetch.requestPaused")) {
        on_request(t, about);
    } else if (span_is(method, "Emulation.virtualTimeBudgetExpired") && t->stage == RUNNING) {
        look(t, LOOKING);
    } else if (span_is(method, "Page.frameRequestedNavigation") &&
               strcmp(json_get_text(about, "frameId"), t->target) == 0) {
        t->wants_to_leave =
            span_among(json_span(json_object_get(about, "reason")), "scriptInitiated anchorClick");
    } else if (span_is(method, "Page.javascriptDialogOpening")) {
        command(t, "Page.handleJavaScriptDialog", json_pack("{sb}", "accept", false));
    } else if (span_among(method, "Inspector.targetCrashed Inspector.detached")) {
        if (t->task)
            give_up(t, "the page has crashed, or taken more than its share of --memory");
        t->stage = SPENT;
    }
}

bool tab_take_message(tab *t, const json_t *message)
{
    bool is_result = json_get_int(message, "id") == t->awaited;
    bool is_event = t->session[0] && strcmp(json_get_text(message, "sessionId"), t->session) == 0;
    if (is_result)
        take_result(t, json_object_get(message, "result"));
    else if (is_event)
        take_event(t, json_span(json_object_get(message, "method")), json_object_get(message, "params"));
    return is_result || is_event;
}

bool tab_take_reply(tab *t, uint64_t request, const page_reply *reply, span refusal)
{
    BUF_EACH (t->open, open_request, r) {
        if (r->id != request)
            continue;
        count_time(t);
        if (reply) {
            t->tally.bytes += reply->body.len;
            command(t, "Fetch.fulfillRequest", reply_parameters(r->name, reply));
        } else {
            refuse(t, r->name, "Failed");
        }
        task_note_refusal(t->task, span_of(r->url), refusal);
        free(r->name);
        free(r->url);
        t->open.len -= sizeof *r;
        *r = *(open_request *)(void *)(t->open.ptr + t->open.len);
        return true;
    }
    return false;
}

/* If no script is running, the one that is stopped is the next: so one is given for that. */
static void rescue(tab *t)
{
    t->task->cut = "its scripts ran longer than --timeout";
    t->deadline = clock_steady() + TIME_TO_RESCUE;
    command(t, "Emulation.setScriptExecutionDisabled", json_pack("{sb}", "value", true));
    command(t, "Runtime.terminateExecution", NULL);
    command(t, "Runtime.evaluate", json_pack("{ss}", "expression", "0"));
    look(t, RESCUING);
}

usec tab_check_time(tab *t)
{
    if (t->stage == IDLE || t->stage == SPENT)
        return NEVER;
    usec now = clock_steady();
    bool is_own_time = t->stage > ATTACHING && t->stage != RESCUING;
    if (is_own_time)
        count_time(t);
    if (is_own_time && t->time_used >= t->config->page_time)
        rescue(t);
    else if (t->stage == RESTING && now >= t->deadline)
        run(t, LATER_ROUND_MS);
    else if (t->stage == RESCUING && now >= t->deadline)
        give_up(t, NULL);
    else if (!is_own_time && now >= t->deadline)
        t->stage = SPENT;
    else
        return !is_own_time || t->stage == RESTING ? t->deadline
               : t->open.len                       ? NEVER
                                                   : now + t->config->page_time - t->time_used;
    return now;
}
