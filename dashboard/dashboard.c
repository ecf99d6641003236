#include "dashboard/dashboard.h"

#include "base/log.h"
#include "dashboard/api.h"
#include "dashboard/download.h"
#include "dashboard/feeds.h"
#include "dashboard/guard.h"
#include "dashboard/metrics.h"
#include "dashboard/orders.h"

#include <errno.h>
#include <netinet/in.h>
#include <unistd.h>

#define MOST_CONNECTIONS 100
#define IDLE_SECONDS 60
#define MOST_BODY_BYTES MIB
#define SHORTEST_TOKEN 8

struct dashboard {
    dashboard_config config;
    watched_crawl *crawl;
    sampler *sampler;
    kept_report *report;
    struct MHD_Daemon *daemon;
};

static const struct {
    const char *path;
    const unsigned char *text;
} files[] = {
#include "www.inc"
};

static bool serve_file(span path, response *out)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    path = span_is(path, "/") ? SPAN("/index.html") : path;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (span_equal(span_after(path, 1), span_of(files[i].path)))
            buf_add_text(&out->body, (const char *)files[i].text);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        out->type = span_ends(path, types[i][0]) ? types[i][1] : out->type;
    return out->body.len;
}

static void route(const request *r, const char *path, const char *method, response *out)
{
    static const struct {
        const char *path;
        void (*serve)(const request *, response *);
    } routes[] = {{"/api/control", api_control},   {"/api/page", api_page},
                  {"/api/events", feed_status},    {"/api/changes/events", feed_changes},
                  {"/feed.atom", feed_atom},       {"/metrics", serve_metrics},
                  {"/api/findings", api_findings}, {"/api/samples", api_samples},
                  {"/api/ticket", serve_ticket},   {DOWNLOAD_PATH, serve_download}};
    bool changes = strcmp(path, routes[0].path) == 0;
    unsigned status = MHD_HTTP_METHOD_NOT_ALLOWED;
    const char *refusal = span_among(span_of(method), changes ? "POST" : "GET HEAD")
                              ? guard_refusal(r, path, changes, &status)
                              : "that method is not for this address";
    /* The page holds nothing of the crawl, and asks for the token itself. */
    if (refusal && status == MHD_HTTP_UNAUTHORIZED && serve_file(span_of(path), out)) {
        out->status = strcmp(path, "/") == 0 ? status : out->status;
        return;
    }
    if (refusal) {
        respond_error(out, status, refusal);
        return;
    }
    if (!api_check_numbers(r, out))
        return;
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(path, routes[i].path) == 0) {
            routes[i].serve(r, out);
            return;
        }
    }
    if (span_begins(span_of(path), "/api/"))
        api_question(r, path + strlen("/api/"), out);
    else if (!serve_file(span_of(path), out))
        respond_error(out, MHD_HTTP_NOT_FOUND, "there is no such page");
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state)
{
    (void)version;
    request *r = *state;
    if (!r) {
        *state = r = mem_zeroed(sizeof *r);
        dashboard *d = context;
        *r = (request){&d->config, d->crawl, d->sampler, d->report, connection};
        return MHD_YES;
    }
    if (*upload_size) {
        buf_add(&r->body, (span){upload, *upload_size});
        *upload_size = 0;
        return r->body.len <= MOST_BODY_BYTES ? MHD_YES : MHD_NO;
    }
    response out = {MHD_HTTP_OK, "application/json"};
    route(r, path, method, &out);
    struct MHD_Response *reply = mem_checked(
        out.stream ? out.stream
                   : MHD_create_response_from_buffer(out.body.len, out.body.ptr, MHD_RESPMEM_MUST_COPY));
    MHD_add_response_header(reply, "Content-Type", out.type);
    guard_add_headers(reply);
    enum MHD_Result result = MHD_queue_response(connection, out.status, reply);
    MHD_destroy_response(reply);
    buf_free(&out.body);
    return result;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code)
{
    (void)context, (void)connection, (void)code;
    request *r = *state;
    if (r)
        buf_free(&r->body);
    free(r);
}

bool dashboard_configure(dashboard_config *config, const char *listen, const char *token, error *err)
{
    span text = span_of(listen), digits = span_after_last(text, ':');
    span name = span_first(text, text.len - MIN(text.len, digits.len + 1));
    uint64_t port;
    if (!span_to_number(digits, &port) || port > UINT16_MAX ||
        !address_parse(!name.len || span_is(name, "localhost") ? SPAN("127.0.0.1") : name, &config->address))
        return FAIL(
            err, "the dashboard needs a port, or an address and a port, as in 8080 or 0.0.0.0:8080, not '%s'",
            listen);
    config->port = (uint16_t)port;
    config->token = token                                               ? token
                    : getenv("TIPTOE_TOKEN") && *getenv("TIPTOE_TOKEN") ? getenv("TIPTOE_TOKEN")
                                                                        : NULL;
    size_t plain =
        config->token
            ? strspn(config->token, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.~=")
            : 0;
    if (config->token && (plain < SHORTEST_TOKEN || config->token[plain]))
        return FAIL(err, "a token is 8 or more letters, digits, - or _");
    return config->token || address_is_loopback(&config->address) ||
           FAIL(err, "others can reach %s, so the dashboard needs --token there",
                address_format(&config->address).text);
}

/* The socket is ours to make, so that a failure has its cause. */
static int open_socket(dashboard_config *config, error *err)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } place = {.v6 = {AF_INET6, htons(config->port)}};
    if (address_is_v4(&config->address)) {
        place.v4 = (struct sockaddr_in){AF_INET, htons(config->port)};
        memcpy(&place.v4.sin_addr, config->address.bytes + 12, 4);
    } else {
        memcpy(&place.v6.sin6_addr, config->address.bytes, sizeof config->address.bytes);
    }
    int fd = socket(place.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, &place.any, sizeof place) || listen(fd, 64) ||
        getsockname(fd, &place.any, &(socklen_t){sizeof place})) {
        error_set(err, "the dashboard cannot listen on port %u: %s. Give %s another port, or 0 for any",
                  config->port, strerror(errno), config->store ? "--serve" : "--listen");
        close(fd);
        return -1;
    }
    config->port = ntohs(place.v4.sin_port);
    return fd;
}

dashboard *dashboard_start(const dashboard_config *config, error *err)
{
    dashboard *d = mem_zeroed(sizeof *d);
    d->config = *config;
    d->config.is_public = !config->cluster.urls && store_is_readable_by_all(config->folder);
    if (!(d->crawl = crawl_watch(&d->config, err)) || !(d->sampler = sampler_start(d->crawl, err))) {
        if (d->crawl)
            crawl_unwatch(d->crawl);
        free(d);
        return NULL;
    }
    d->report = kept_report_new(&d->config);
    int fd = open_socket(&d->config, err);
    if (fd >= 0 &&
        !(d->daemon = MHD_start_daemon(
              MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
              on_request, d, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
              MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
              MHD_OPTION_THREAD_STACK_SIZE, MIB, MHD_OPTION_END)))
        error_set(err, "the dashboard's server cannot start");
    if (!d->daemon) {
        dashboard_stop(d);
        return NULL;
    }
    bool is_v4 = address_is_v4(&config->address);
    say("the dashboard is at http://%s%s%s:%u/%s", is_v4 ? "" : "[",
        is_v4 || address_is_set(&config->address) ? address_format(&config->address).text : "::",
        is_v4 ? "" : "]", d->config.port, config->token ? "?token=YOUR-TOKEN" : "");
    return d;
}

void dashboard_stop(dashboard *d)
{
    if (!d)
        return;
    if (d->config.store)
        sampler_let_watchers_see_the_end(d->sampler);
    sampler_release_waiters(d->sampler);
    if (d->daemon)
        MHD_stop_daemon(d->daemon);
    kept_report_free(d->report);
    sampler_stop(d->sampler);
    crawl_unwatch(d->crawl);
    free(d);
}
