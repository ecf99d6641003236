#include "crawler/loop.h"

static void on_stop(uv_async_t *stop)
{
    uv_stop(stop->loop);
}

bool loop_open(loop *l, error *err)
{
    int code = uv_loop_init(&l->uv);
    l->is_open = !code;
    if (!code)
        uv_async_init(&l->uv, &l->stop, on_stop);
    return !code || FAIL(err, "cannot start an event loop: %s. See ulimit -n", uv_strerror(code));
}

static void *run(void *context)
{
    uv_run(context, UV_RUN_DEFAULT);
    return NULL;
}

bool loop_start(loop *l, const char *name, error *err)
{
    return l->is_running = thread_start(&l->thread, name, run, &l->uv, err);
}

void loop_stop(loop *l)
{
    if (!l->is_running)
        return;
    uv_async_send(&l->stop);
    pthread_join(l->thread, NULL);
    l->is_running = false;
}

void loop_close(loop *l)
{
    if (!l->is_open)
        return;
    uv_close((uv_handle_t *)&l->stop, NULL);
    uv_run(&l->uv, UV_RUN_DEFAULT);
    uv_loop_close(&l->uv);
    l->is_open = false;
}
