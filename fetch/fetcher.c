#include "fetch/fetcher.h"

#include "fetch/session.h"

/* libcurl walks all of a multi handle's transfers, again and again. So sessions are
 * dealt into lanes, each a small multi handle of its own. */
#define SESSIONS_IN_LANE 32
#define CONNECTIONS_A_SESSION 2L /* A host's links often mix two of its origins. */

typedef struct {
    fetcher *fetcher;
    CURLM *multi;
    uv_timer_t timer;
} lane;

struct fetcher {
    uv_loop_t *loop;
    session_commons commons;
    buf lanes, sessions; /* Of pointers, by number. */
};

void fetch_setup(void)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        mem_exhausted();
}

static void report(lane *l, session *s, CURLcode result)
{
    const fetch_listener *listener = &l->fetcher->commons.listener;
    session_conclude(s, result);
    curl_multi_remove_handle(l->multi, s->easy);
    /* The listener may put the session to use again. */
    fetch_reply reply = s->reply;
    void *tag = s->request.tag;
    s->reply = (fetch_reply){0};
    s->request.tag = NULL;
    listener->done(listener->context, tag, &reply);
    reply_free(&reply);
}

static void report_finished(lane *l)
{
    int left;
    for (const CURLMsg *message; (message = curl_multi_info_read(l->multi, &left));) {
        char *private;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
        report(l, (session *)(void *)private, message->data.result);
    }
}

static void act(lane *l, curl_socket_t fd, int events)
{
    int running;
    curl_multi_socket_action(l->multi, fd, events, &running);
    report_finished(l);
}

static void on_socket_ready(void *context, int fd, int events)
{
    act(context, fd,
        (events & UV_READABLE ? CURL_CSELECT_IN : 0) | (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(uv_timer_t *timer)
{
    act(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static int on_socket_wanted(CURL *easy, curl_socket_t fd, int what, void *context, void *socket_context)
{
    (void)easy, (void)socket_context;
    lane *l = context;
    session_commons *commons = &l->fetcher->commons;
    int events = what == CURL_POLL_REMOVE
                     ? 0
                     : (what & CURL_POLL_IN ? UV_READABLE : 0) | (what & CURL_POLL_OUT ? UV_WRITABLE : 0);
    /* We are told when our own sockets close. Any other may be closed right after this. */
    if (what == CURL_POLL_REMOVE && !*buf_pointer_at(&commons->opened, (size_t)fd))
        watches_forget(commons->sockets, fd);
    else
        watches_want(commons->sockets, fd, events, l);
    return 0;
}

static int on_timer_wanted(CURLM *multi, long milliseconds, void *context)
{
    (void)multi;
    lane *l = context;
    if (milliseconds < 0) {
        uv_timer_stop(&l->timer);
        return 0;
    }
    /* libcurl does not ask again for a timer that fires early, and the loop's clock may be stale. */
    if (milliseconds)
        uv_update_time(l->timer.loop);
    uv_timer_start(&l->timer, on_timer, milliseconds ? (uint64_t)milliseconds + 2 : 0, 0);
    return 0;
}

static lane *lane_new(fetcher *f)
{
    lane *l = mem_zeroed(sizeof *l);
    *l = (lane){.fetcher = f, .multi = mem_checked(curl_multi_init())};
    uv_timer_init(f->loop, &l->timer);
    l->timer.data = l;
    curl_multi_setopt(l->multi, CURLMOPT_SOCKETFUNCTION, on_socket_wanted);
    curl_multi_setopt(l->multi, CURLMOPT_SOCKETDATA, l);
    curl_multi_setopt(l->multi, CURLMOPT_TIMERFUNCTION, on_timer_wanted);
    curl_multi_setopt(l->multi, CURLMOPT_TIMERDATA, l);
    /* It holds for the cache that a transfer uses, and each session has its own. */
    curl_multi_setopt(l->multi, CURLMOPT_MAXCONNECTS, CONNECTIONS_A_SESSION);
    return l;
}

fetcher *fetcher_new(uv_loop_t *loop, const fetch_config *config, const fetch_listener *listener)
{
    fetcher *f = mem_zeroed(sizeof *f);
    *f = (fetcher){.loop = loop, .commons = {*config, *listener, watches_new(loop, on_socket_ready)}};
    return f;
}

void fetcher_start(fetcher *f, const fetch_request *request)
{
    void **in_lane = buf_pointer_at(&f->lanes, request->session / SESSIONS_IN_LANE),
         **in_session = buf_pointer_at(&f->sessions, request->session);
    if (!*in_lane)
        *in_lane = lane_new(f);
    if (!*in_session)
        *in_session = session_new(&f->commons);
    session *s = *in_session;
    session_prepare(s, request);
    if (curl_multi_add_handle(((lane *)*in_lane)->multi, s->easy) != CURLM_OK)
        mem_exhausted();
}

void fetcher_abort(fetcher *f, bool only_patient)
{
    for (size_t i = 0; i < BUF_COUNT(f->sessions, void *); i++) {
        session *s = *buf_pointer_at(&f->sessions, i);
        if (s && s->request.tag && (s->request.patient || !only_patient)) {
            s->reply.failure = FAILURE_WITHDRAWN;
            s->reply.status = 0;
            report(*buf_pointer_at(&f->lanes, i / SESSIONS_IN_LANE), s, CURLE_ABORTED_BY_CALLBACK);
        }
    }
}

static void on_lane_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void fetcher_close(fetcher *f, void (*drop)(void *tag))
{
    for (size_t i = 0; i < BUF_COUNT(f->sessions, void *); i++) {
        const session *s = *buf_pointer_at(&f->sessions, i);
        if (s && s->request.tag) {
            curl_multi_remove_handle(((lane *)*buf_pointer_at(&f->lanes, i / SESSIONS_IN_LANE))->multi,
                                     s->easy);
            drop(s->request.tag);
        }
    }
    BUF_EACH (f->lanes, lane *, l) {
        if (*l) {
            curl_multi_cleanup((*l)->multi);
            uv_close((uv_handle_t *)&(*l)->timer, on_lane_closed);
        }
    }
    BUF_EACH (f->sessions, session *, s)
        if (*s)
            session_free(*s);
    watches_free(f->commons.sockets);
    buf_free(&f->commons.opened);
    buf_free(&f->lanes);
    buf_free(&f->sessions);
    free(f);
}
