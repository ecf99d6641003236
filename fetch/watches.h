/* fetch/watches.h: the sockets of a library, watched on an event loop.
 *
 * libcurl loses interest in a socket after each reply and regains it with the next request. Telling
 * the kernel each time would cost two system calls, so a watch ends only once it fires unwanted. */
#pragma once

#include <uv.h>

typedef struct watches watches;

/* `events` has UV_READABLE and UV_WRITABLE. An error on the socket shows as both. */
typedef void watch_listener(void *context, int fd, int events);

watches *watches_new(uv_loop_t *loop, watch_listener *listener);
void watches_free(watches *w);

void watches_want(watches *w, int fd, int events, void *context);
/* Must come before the socket is closed. */
void watches_forget(watches *w, int fd);
