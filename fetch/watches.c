#include "fetch/watches.h"

#include "base/buf.h"

typedef struct {
    uv_poll_t poll;
    watch_listener *listener;
    void *context;
    int fd, wanted, armed;
} watch;

struct watches {
    uv_loop_t *loop;
    watch_listener *listener;
    buf by_fd; /* Of watch *. */
};

watches *watches_new(uv_loop_t *loop, watch_listener *listener)
{
    watches *w = mem_zeroed(sizeof *w);
    *w = (watches){.loop = loop, .listener = listener};
    return w;
}

void watches_free(watches *w)
{
    for (size_t fd = 0; fd < BUF_COUNT(w->by_fd, void *); fd++)
        watches_forget(w, (int)fd);
    buf_free(&w->by_fd);
    free(w);
}

static void on_event(uv_poll_t *poll, int status, int events)
{
    watch *one = poll->data;
    if (status < 0 || !one->wanted) {
        uv_poll_stop(poll);
        one->armed = 0;
    }
    if (!one->wanted)
        return;
    if (status < 0) { /* libuv stops a watch on an error, and the owner may yet carry on. */
        one->armed = one->wanted;
        uv_poll_start(poll, one->armed, on_event);
    }
    one->listener(one->context, one->fd, status < 0 ? UV_READABLE | UV_WRITABLE : events);
}

void watches_want(watches *w, int fd, int events, void *context)
{
    void **place = buf_pointer_at(&w->by_fd, (size_t)fd);
    watch *one = *place;
    if (!one && !events)
        return;
    if (!one) {
        *place = one = mem_zeroed(sizeof *one);
        if (uv_poll_init(w->loop, &one->poll, fd))
            mem_exhausted();
        one->poll.data = one;
        one->listener = w->listener;
        one->fd = fd;
    }
    one->context = context;
    one->wanted = events;
    if (events && events != one->armed) {
        one->armed = events;
        uv_poll_start(&one->poll, events, on_event);
    }
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

void watches_forget(watches *w, int fd)
{
    void **place = buf_pointer_at(&w->by_fd, (size_t)fd);
    if (*place)
        uv_close((uv_handle_t *)&((watch *)*place)->poll, on_closed);
    *place = NULL;
}
