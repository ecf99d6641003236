#include "crawler/control.h"

#include "base/file.h"
#include "base/thread.h"
#include "frontier/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_NAME "control.sock"
#define CLIENT_PATIENCE_S 2 /* A client that stalls must not keep the next one out for long. */
#define BUSY_PATIENCE (30 * SECOND)

struct control_server {
    inbox *inbox;
    int folder, socket, stop;
    pthread_t thread;
};

struct control {
    const char *folder;
    control_mode mode;
    store *store; /* Both are NULL while a running crawl takes the orders. */
    frontier *frontier;
};

/* A socket's path may have only 107 bytes, so it goes by way of the open folder. */
static struct sockaddr_un address_in(int folder)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, folder);
    return address;
}

static void serve_client(control_server *server, int client)
{
    struct ucred peer;
    struct timeval patience = {CLIENT_PATIENCE_S, 0};
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    buf message = {0};
    if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
        (peer.uid == geteuid() || peer.uid == 0) && file_read_frame(client, &message)) {
        wire in = {buf_span(&message), false};
        json_t *order = json_read(wire_get_span(&in));
        order_call c = {order, in.rest};
        bool is_done = inbox_call(server->inbox, &c);
        message.len = 0;
        if (is_done) {
            json_write(c.answer, &message);
            file_write_frame(client, buf_span(&message));
        }
        json_decref(c.answer);
        json_decref(order);
    }
    buf_free(&message);
}

static void *serve(void *context)
{
    control_server *server = context;
    struct pollfd watched[] = {{server->socket, POLLIN, 0}, {server->stop, POLLIN, 0}};
    while (poll(watched, COUNT_OF(watched), -1) < 0 || !watched[1].revents) {
        int client = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC);
        if (client >= 0) {
            serve_client(server, client);
            close(client);
        } else if (errno != EAGAIN) {
            poll(&watched[1], 1, 100); /* Out of descriptors, most likely. */
        }
    }
    return NULL;
}

static void free_server(control_server *server)
{
    unlinkat(server->folder, SOCKET_NAME, 0);
    close(server->folder);
    close(server->socket);
    close(server->stop);
    free(server);
}

control_server *control_listen(const char *folder, inbox *in, error *err)
{
    control_server *server = mem_zeroed(sizeof *server);
    *server = (control_server){in, open(folder, O_PATH | O_CLOEXEC),
                               socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                               eventfd(0, EFD_CLOEXEC)};
    struct sockaddr_un address = address_in(server->folder);
    unlinkat(server->folder, SOCKET_NAME, 0); /* A killed crawl leaves it behind. */
    if (server->stop < 0 || fchmod(server->socket, 0600) ||
        bind(server->socket, (struct sockaddr *)&address, sizeof address) || listen(server->socket, 16))
        error_set(err, "cannot make the control socket in %s: %s", folder, strerror(errno));
    else if (thread_start(&server->thread, "control", serve, server, err))
        return server;
    free_server(server);
    return NULL;
}

void control_close(control_server *server)
{
    if (!server)
        return;
    eventfd_write(server->stop, 1);
    pthread_join(server->thread, NULL);
    free_server(server);
}

control *control_open(const char *folder, control_mode mode)
{
    control *c = mem_zeroed(sizeof *c);
    *c = (control){.folder = folder, .mode = mode};
    return c;
}

/* NULL, with errno, if no crawl answered. */
static json_t *ask_running_crawl(const char *folder_name, const order_call *call)
{
    buf message = {0}, text = {0};
    json_write_with_bytes(call->order, call->seeds, &message);
    int folder = open(folder_name, O_PATH | O_CLOEXEC), fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = address_in(folder);
    bool ok = connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
              file_write_frame(fd, buf_span(&message)) && file_read_frame(fd, &text);
    int cause = errno;
    json_t *answer = ok ? json_read(buf_span(&text)) : NULL;
    close(fd);
    close(folder);
    buf_free(&message);
    buf_free(&text);
    errno = cause;
    return answer;
}

/* The crawl may start or end at any moment, so both ways are tried until one works. Every order can be
 * repeated. */
static bool deliver(void *context, order_call *call, error *err)
{
    control *c = context;
    for (usec deadline = clock_steady() + BUSY_PATIENCE; !c->frontier; usleep(50000)) {
        if (!store_is_busy(c->folder)) {
            if (c->mode == CONTROL_RUNNING)
                return FAIL(err, "the crawl has just stopped. Try again");
            c->store = store_open(c->folder, c->mode == CONTROL_CREATE ? STORE_CREATE : STORE_WRITE, err);
            if (c->store)
                c->frontier = frontier_open(c->store, NULL, moment_now(), err);
            if (c->frontier)
                break;
            if (c->store || !store_is_busy(c->folder))
                return false;
        }
        if ((call->answer = ask_running_crawl(c->folder, call)))
            return true;
        if (errno == EACCES)
            return FAIL(err, "only the user who runs the crawl in %s can control it", c->folder);
        if (clock_steady() > deadline)
            return FAIL(err, "another tiptoe is busy writing to %s, and takes no orders yet. Try again later",
                        c->folder);
    }
    /* It would wait in the outbox, while the user takes it for done. */
    if (frontier_membership(c->frontier)->cluster_id &&
        !span_among(json_span(json_object_get(call->order, "do")), "add stop"))
        return FAIL(
            err,
            "%s is a node of a cluster and is not running, so the other nodes would not hear of this. "
            "Give --cluster",
            c->folder);
    orders_apply(c->frontier, call);
    return true;
}

bool control_send(control *c, const json_t *order, span seeds, json_t *totals, error *err)
{
    return orders_complete(order, seeds, deliver, c, totals, err);
}

bool control_finish(control *c, bool ok, error *err)
{
    if (ok && c->frontier) {
        frontier_finish_chores(c->frontier);
        ok = frontier_commit(c->frontier, err);
    }
    frontier_close(c->frontier);
    store_close(c->store);
    free(c);
    return ok;
}
