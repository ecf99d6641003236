#include "fetch/session.h"

#include "base/coding.h"
#include "base/digest.h"
#include "url/host.h"

#include <errno.h>
#include <unistd.h>

#define CONNECT_TIMEOUT (10 * SECOND)
#define MOST_HEADER_BYTES (256 * KIB)
#define UNSPILLED_BYTES (32 * KIB) /* A body this small is never worth a file. */
#define PATIENT_BYTES_A_SECOND 1024L
#define SANE_BYTES_A_SECOND 8192L
#define READ_BYTES (64L * 1024)
#define SEND_BYTES (16L * 1024) /* The least that libcurl takes. */

static void fail_with(session *s, failure f)
{
    if (!s->reply.failure)
        s->reply.failure = f;
}

/* Through a proxy the socket goes to the proxy, so what is judged is every address of the name. */
static bool all_are_public(const address_list *list)
{
    for (unsigned i = 0; i < list->count; i++)
        if (!address_is_public(&list->items[i]))
            return false;
    return true;
}

/* This sees each real destination, so no DNS answer and no spelling of an address gets past it. */
static curl_socket_t on_open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *to)
{
    (void)purpose;
    session *s = context;
    ip_address address;
    /* libcurl sends again by itself when a connection dies before the reply, which would break the pause. */
    s->tried_again |= s->reply.sent;
    if (s->tried_again || !address_from_socket(&to->addr, &address))
        return CURL_SOCKET_BAD;
    if (!s->request.allow_private &&
        !(s->proxy ? all_are_public(&s->request.addresses) : address_is_public(&address))) {
        s->refused_private = true;
        return CURL_SOCKET_BAD;
    }
    int fd = socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
    if (fd < 0) {
        if (errno != EAFNOSUPPORT)
            fail_with(s, FAILURE_RESOURCES);
        return CURL_SOCKET_BAD;
    }
    s->connected_anew = true;
    *buf_pointer_at(&s->commons->opened, (size_t)fd) = s;
    return fd;
}

static int on_close_socket(void *context, curl_socket_t fd)
{
    session_commons *commons = context;
    *buf_pointer_at(&commons->opened, (size_t)fd) = NULL;
    watches_forget(commons->sockets, fd);
    return close(fd);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl fixes the types. */
static int on_sending(void *context, char *peer, char *local, int peer_port, int local_port)
{
    (void)local, (void)peer_port, (void)local_port;
    session *s = context;
    s->tried_again |= s->reply.sent;
    if (s->tried_again)
        return CURL_PREREQFUNC_ABORT;
    if (s->proxy || !address_parse(span_of(peer), &s->reply.address))
        s->reply.address = s->request.addresses.items[0];
    /* A kept connection to a proxy serves the www twin too, so no socket may have been opened for this. */
    if (!s->request.allow_private &&
        !(s->proxy ? all_are_public(&s->request.addresses) : address_is_public(&s->reply.address))) {
        fail_with(s, FAILURE_PRIVATE);
        return CURL_PREREQFUNC_ABORT;
    }
    const fetch_listener *listener = &s->commons->listener;
    if (!listener->sending(listener->context, s->request.tag, &s->reply.address)) {
        fail_with(s, FAILURE_WITHDRAWN);
        return CURL_PREREQFUNC_ABORT;
    }
    s->reply.sent = true;
    s->sent_at = clock_steady();
    return CURL_PREREQFUNC_OK;
}

static bool end_headers(session *s)
{
    long status = 0;
    curl_easy_getinfo(s->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status < 200) {
        s->reply.headers.len = 0;
        return true;
    }
    if (status == 407 && s->proxy) {
        fail_with(s, FAILURE_PROXY);
        s->reply.detail = "it wants credentials (407)";
        return false;
    }
    s->headers_done = true;
    s->reply.status = (int)status;
    s->reply.latency = clock_steady() - s->sent_at;
    const fetch_listener *listener = &s->commons->listener;
    s->reply.unwanted = !listener->wants(listener->context, s->request.tag, s->reply.status,
                                         buf_span(&s->reply.headers), &s->signature);
    return !s->reply.unwanted;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
    session *s = context;
    span line = {bytes, size * count};
    if ((s->header_bytes += line.len) > MOST_HEADER_BYTES) {
        fail_with(s, FAILURE_TOO_LARGE);
        s->reply.detail = "its headers are larger than 256 KiB";
        return 0;
    }
    if (s->headers_done) /* A trailer. */
        return line.len;
    if (!span_trim(line).len)
        return end_headers(s) ? line.len : 0;
    buf *headers = &s->reply.headers;
    /* The server may hand the user's session back, renewed. That a cookie was set still matters. */
    if (s->reply.has_login && span_begins(line, "set-cookie"))
        line = SPAN("Set-Cookie: (not kept)\r\n");
    buf_room(headers, MAX(line.len, headers->cap ? 0 : 512));
    if (is_space(line.ptr[0])) /* It goes on from the line before. */
        headers->len = span_trim(buf_span(headers)).len;
    buf_add(headers, line);
    return size * count;
}

static bool keep_body(session *s, span bytes)
{
    session_commons *commons = s->commons;
    if (!s->spill.len &&
        (s->body_bytes <= UNSPILLED_BYTES || commons->body_bytes < commons->config.body_memory)) {
        buf_add(&s->reply.body, bytes);
        commons->body_bytes += bytes.len;
        return true;
    }
    if (!s->spill.len)
        s->spill = (spool){commons->config.spill_folder, SIZE_MAX};
    return (s->spill.len || spool_add(&s->spill, buf_span(&s->reply.body))) && spool_add(&s->spill, bytes);
}

static void set_time_limit(session *s, long least_bytes_a_second)
{
    usec timeout = s->commons->config.settings->timeout;
    curl_easy_setopt(s->easy, CURLOPT_TIMEOUT_MS, least_bytes_a_second ? 0L : (long)(timeout / MILLISECOND));
    curl_easy_setopt(s->easy, CURLOPT_LOW_SPEED_LIMIT, least_bytes_a_second);
    curl_easy_setopt(s->easy, CURLOPT_LOW_SPEED_TIME,
                     least_bytes_a_second ? (long)(timeout / SECOND + 1) : 0L);
}

/* Half of its time has gone, and it is coming in at a sane rate. */
static void consider_patience(session *s)
{
    if (!s->request.may_grow_patient || s->request.patient || s->body_bytes <= UNSPILLED_BYTES)
        return;
    usec elapsed = clock_steady() - s->started;
    s->request.patient = elapsed > s->commons->config.settings->timeout / 2 &&
                         (usec)s->body_bytes / SANE_BYTES_A_SECOND > elapsed / SECOND;
    if (s->request.patient)
        set_time_limit(s, SANE_BYTES_A_SECOND);
}

static bool fits_signature(session *s, span piece)
{
    span due = span_first(s->signature, piece.len);
    s->signature = span_after(s->signature, piece.len);
    s->reply.unwanted = !span_starts(piece, due);
    return !s->reply.unwanted;
}

/* gzip ends with the length of what it holds. A server that has declared that length has nothing more to
 * send. */
static bool ends_before_its_length(const session *s, span piece, curl_off_t declared)
{
    uint64_t last = 0;
    for (size_t i = 1; piece.len >= 4 && i <= 4; i++)
        last = last << 8 | (unsigned char)piece.ptr[piece.len - i];
    return declared > (curl_off_t)s->body_bytes && last == (uint64_t)declared &&
           is_gzip(buf_span(&s->reply.body));
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    session *s = context;
    span piece = {bytes, size * count};
    curl_off_t declared = 0;
    if (!fits_signature(s, piece))
        return 0;
    curl_easy_getinfo(s->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &declared);
    if (declared > 0 && !s->body_bytes)
        buf_room(&s->reply.body, MIN((size_t)declared, 512 * KIB));
    s->body_bytes += piece.len;
    consider_patience(s);
    if (s->body_bytes > s->request.most_bytes ||
        (declared > (curl_off_t)s->request.most_bytes && !s->request.is_robots))
        fail_with(s, FAILURE_TOO_LARGE);
    else if (!keep_body(s, piece))
        fail_with(s, FAILURE_RESOURCES);
    else if (!ends_before_its_length(s, piece, declared))
        return piece.len;
    return 0;
}

session *session_new(session_commons *commons)
{
    session *s = mem_zeroed(sizeof *s);
    *s = (session){.commons = commons, .verifier.trust = commons->config.trust};
    return s;
}

static void drop_handle(session *s)
{
    curl_easy_cleanup(s->easy);
    curl_share_cleanup(s->caches);
    curl_slist_free_all(s->pin);
    curl_slist_free_all(s->tunnel);
    request_headers_free(&s->headers);
    jar_close(&s->jar);
    s->pin = s->tunnel = NULL;
    s->proxy = NULL;
    s->pin_hash = 0;
    s->needs_http1 = s->accepts_bad_certificate = s->proxy_refuses_tunnel = false;
}

void session_free(session *s)
{
    drop_handle(s);
    span spilled = spool_end(&s->spill);
    spool_release(&spilled);
    buf_free(&s->verifier.wanted);
    buf_free(&s->reply.headers);
    buf_free(&s->reply.body);
    free(s);
}

static void set_callbacks(session *s)
{
    CURL *easy = s->easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, s);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, s->message);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, s);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, on_close_socket);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, s->commons);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, s);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, s);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, s);
}

static void renew_handle(session *s, span host)
{
    drop_handle(s);
    CURL *easy = s->easy = mem_checked(curl_easy_init());
    /* Caches of its own. In the multi's, pins would pile up and be walked after every reply, and the
     * connections of a host that has left could not be closed. */
    s->caches = mem_checked(curl_share_init());
    curl_share_setopt(s->caches, CURLSHOPT_SHARE, CURL_LOCK_DATA_DNS);
    curl_share_setopt(s->caches, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
    curl_easy_setopt(easy, CURLOPT_SHARE, s->caches);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, READ_BYTES);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, SEND_BYTES);
    /* A kept connection ignores a new pin, so its age bounds how long an old address stays in use. */
    curl_easy_setopt(easy, CURLOPT_MAXLIFETIME_CONN, 600L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS,
                     (long)(MIN(CONNECT_TIMEOUT, s->commons->config.settings->timeout) / MILLISECOND));
    trust_apply(&s->verifier, easy);
    set_callbacks(s);
    jar_open(&s->jar, s->commons->config.access, host, easy);
}

static void pin_addresses(session *s, const url *u, const address_list *addresses)
{
    uint64_t hash = hash_of((span){(const char *)addresses->items, addresses->count * sizeof(ip_address)},
                            hash_of(u->origin, 0));
    if (hash == s->pin_hash || host_is_address(u->host))
        return;
    buf text = {0};
    buf_printf(&text, "%.*s:%u:", SPAN_ARG(u->host), u->port);
    for (const ip_address *a = addresses->items; a < addresses->items + addresses->count; a++)
        buf_printf(&text, address_is_v4(a) ? "%s," : "[%s],", address_format(a).text);
    text.len--;
    curl_slist_free_all(s->pin);
    s->pin = mem_checked(curl_slist_append(NULL, buf_text(&text)));
    s->pin_hash = hash;
    curl_easy_setopt(s->easy, CURLOPT_RESOLVE, s->pin);
    buf_free(&text);
}

/* An HTTP proxy would look the name up again, and might get another answer than the guard has seen. So it is
 * asked for a tunnel to the address. Its other way, for plain http, can only carry a name. */
static void set_proxy(session *s, const fetch_request *request)
{
    const url *u = &request->url;
    const char *proxy = access_proxy_for(s->commons->config.access, u->https, u->host);
    if (!proxy && !s->proxy)
        return;
    s->proxy = proxy;
    curl_slist_free_all(s->tunnel);
    s->tunnel = NULL;
    if (span_begins(span_of(proxy), "http") && !request->allow_private && !host_is_address(u->host) &&
        (u->https || !s->proxy_refuses_tunnel)) {
        const ip_address *to = &request->addresses.items[0];
        char route[sizeof(address_text) + 8];
        snprintf(route, sizeof route, address_is_v4(to) ? "::%s:" : "::[%s]:", address_format(to).text);
        s->tunnel = mem_checked(curl_slist_append(NULL, route));
    }
    curl_easy_setopt(s->easy, CURLOPT_PROXY, proxy ? proxy : "");
    curl_easy_setopt(s->easy, CURLOPT_CONNECT_TO, s->tunnel);
}

static void set_method(session *s, const fetch_request *request)
{
    if (request->is_post) {
        curl_easy_setopt(s->easy, CURLOPT_POSTFIELDSIZE, (long)request->upload.len);
        curl_easy_setopt(s->easy, CURLOPT_POSTFIELDS, request->upload.len ? request->upload.ptr : "");
    } else if (s->request.is_post) {
        curl_easy_setopt(s->easy, CURLOPT_HTTPGET, 1L);
    }
}

void session_prepare(session *s, const fetch_request *request)
{
    if (!s->easy || s->occupant != request->occupant)
        renew_handle(s, request->url.host);
    request_headers_set(&s->headers, s->easy, &s->commons->config, request);
    jar_prepare(&s->jar, s->easy, request, buf_span(&s->headers.cookies));
    set_proxy(s, request);
    set_method(s, request);
    s->occupant = request->occupant;
    s->request = *request;
    s->reply =
        (fetch_reply){.detail = "",
                      .protocol = "",
                      .request_headers = buf_span(&s->headers.shown),
                      .has_login = s->headers.has_login || (s->jar.has_login && !request->is_anonymous)};
    s->header_bytes = s->body_bytes = s->verifier.wanted.len = s->signature.len = 0;
    s->headers_done = s->connected_anew = s->refused_private = s->tried_again = false;
    s->message[0] = '\0';
    s->started = clock_steady();

    pin_addresses(s, &request->url, &request->addresses);
    curl_easy_setopt(s->easy, CURLOPT_URL, request->url.text.ptr);
    curl_easy_setopt(s->easy, CURLOPT_FORBID_REUSE, (long)!request->keep_connection);
    set_time_limit(s, request->patient ? PATIENT_BYTES_A_SECOND : 0);
}

/* A host is verified first, so that only the records that deserve it are marked. */
static bool forgive_certificate(session *s)
{
    if (!s->commons->config.settings->accept_bad_certs || s->accepts_bad_certificate)
        return false;
    s->accepts_bad_certificate = true;
    curl_easy_setopt(s->easy, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(s->easy, CURLOPT_SSL_VERIFYHOST, 0L);
    return true;
}

/* The proxy was reached. Unless it wants credentials, it is the site that it could not reach. */
static failure proxy_refusal(session *s)
{
    long status = 0, socks = 0;
    curl_easy_getinfo(s->easy, CURLINFO_HTTP_CONNECTCODE, &status);
    curl_easy_getinfo(s->easy, CURLINFO_PROXY_ERROR, &socks);
    /* Many allow tunnels only to the port of https. */
    if (s->tunnel && !s->request.url.https &&
        (status == 400 || status == 403 || status == 405 || status == 501)) {
        s->proxy_refuses_tunnel = true;
        return FAILURE_WITHDRAWN;
    }
    return status == 407 || socks == CURLPX_USER_REJECTED || socks == CURLPX_NO_AUTH ? FAILURE_PROXY
                                                                                     : FAILURE_REFUSED;
}

static failure failure_before_sending(session *s, CURLcode result)
{
    long cause = 0;
    curl_off_t connected = 0;
    curl_easy_getinfo(s->easy, CURLINFO_OS_ERRNO, &cause);
    curl_easy_getinfo(s->easy, CURLINFO_CONNECT_TIME_T, &connected);
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return forgive_certificate(s) ? FAILURE_WITHDRAWN : FAILURE_CERTIFICATE;
    if (result == CURLE_SSL_CONNECT_ERROR && strstr(s->message, "unsafe legacy renegotiation"))
        return FAILURE_RENEGOTIATION;
    if (s->refused_private && !s->connected_anew)
        return FAILURE_PRIVATE;
    if (s->proxy && result != CURLE_SSL_CONNECT_ERROR)
        return connected || result == CURLE_RECV_ERROR || result == CURLE_PROXY ? proxy_refusal(s)
                                                                                : FAILURE_PROXY;
    if (result == CURLE_COULDNT_RESOLVE_HOST || result == CURLE_URL_MALFORMAT)
        return FAILURE_NO_ADDRESS;
    if (result == CURLE_COULDNT_CONNECT)
        return cause == ECONNREFUSED ? FAILURE_REFUSED : FAILURE_UNREACHABLE;
    if (result == CURLE_OPERATION_TIMEDOUT && !connected)
        return FAILURE_UNREACHABLE;
    return s->request.url.https ? FAILURE_TLS : FAILURE_REFUSED;
}

static failure failure_of(session *s, CURLcode result)
{
    if (s->tried_again || result == CURLE_HTTP2 || result == CURLE_HTTP2_STREAM) {
        /* A kept connection may simply have timed out. On a new one, it is HTTP/2 that the server cannot do.
         */
        if (s->connected_anew && !s->needs_http1)
            curl_easy_setopt(s->easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
        s->needs_http1 |= s->connected_anew;
        return s->tried_again && !s->connected_anew ? FAILURE_CLOSED : FAILURE_BROKEN;
    }
    if (result == CURLE_OK)
        return s->headers_done ? FAILURE_NONE : FAILURE_BROKEN;
    if (!s->reply.sent)
        return failure_before_sending(s, result);
    return result == CURLE_OPERATION_TIMEDOUT ? FAILURE_TIMEOUT : FAILURE_BROKEN;
}

void session_conclude(session *s, CURLcode result)
{
    fetch_reply *reply = &s->reply;
    if (result == CURLE_OK && reply->failure == FAILURE_RESOURCES) /* Another address served. */
        reply->failure = FAILURE_NONE;
    if (!reply->failure && !reply->unwanted && (reply->failure = failure_of(s, result)) &&
        reply->failure != FAILURE_PRIVATE)
        reply->detail = s->message;
    long version = 0;
    curl_easy_getinfo(s->easy, CURLINFO_HTTP_VERSION, &version);
    if (reply->status)
        reply->protocol = version == CURL_HTTP_VERSION_2_0   ? "h2"
                          : version == CURL_HTTP_VERSION_1_0 ? "http/1.0"
                                                             : "http/1.1";
    reply->is_unverified = s->accepts_bad_certificate && s->request.url.https;
    reply->took = clock_steady() - s->started;
    s->commons->body_bytes -= reply->body.len;
    reply->file = spool_end(&s->spill);
    reply->body_bytes = reply_body(reply).len;
    reply->failure = s->spill.has_failed ? FAILURE_RESOURCES : reply->failure;
    s->spill.has_failed = false;
    reply->issuer = reply->failure == FAILURE_CERTIFICATE ? buf_span(&s->verifier.wanted) : SPAN("");
    if (jar_conclude(&s->jar, s->easy, &s->request, reply) && !reply->failure)
        reply->failure = FAILURE_COOKIES;
    reply->has_lost_login = s->jar.has_lost_login;
}
