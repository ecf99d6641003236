#include "control/socket.h"

#include "base/file.h"
#include "base/thread.h"
#include "base/wire.h"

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

struct control_server {
    call_handler *handle;
    void *context;
    int folder, socket, stop;
    pthread_t thread;
};

/* A socket's path may have only 107 bytes, so it goes by way of the open folder. */
static struct sockaddr_un address_in(int folder)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, folder);
    return address;
}

static void answer(int client, const order_call *call)
{
    buf text = {0};
    json_t *json = result_to_json(&call->result);
    if (call->is_refused)
        json_put_text(json, "error", call->refusal.text);
    json_write(json, &text);
    file_write_frame(client, buf_span(&text));
    json_decref(json);
    buf_free(&text);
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
        json_t *json = json_read(wire_get_span(&in));
        order o;
        order_call call = {&o};
        call.is_refused = !order_from_json(json, &o, &call.refusal);
        o.seeds = in.rest;
        if (call.is_refused || server->handle(server->context, &call))
            answer(client, &call);
        json_decref(json);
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

control_server *control_listen(const char *folder, call_handler *handle, void *context, error *err)
{
    control_server *server = mem_zeroed(sizeof *server);
    *server = (control_server){handle, context, open(folder, O_PATH | O_CLOEXEC),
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

bool control_call(const char *folder_name, order_call *call)
{
    buf message = {0};
    json_t *json = order_to_json(call->order);
    json_write_with_bytes(json, call->order->seeds, &message);
    json_decref(json);
    int folder = open(folder_name, O_PATH | O_CLOEXEC), fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = address_in(folder);
    bool ok = connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
              file_write_frame(fd, buf_span(&message)) && file_read_frame(fd, &message);
    int cause = errno;
    json = ok ? json_read(buf_span(&message)) : NULL;
    result_add_json(&call->result, json);
    call->is_refused = json_object_get(json, "error");
    error_set(&call->refusal, "%s", json_get_text(json, "error"));
    json_decref(json);
    close(fd);
    close(folder);
    buf_free(&message);
    errno = cause;
    return ok;
}
