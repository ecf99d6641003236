#include "cluster/nats.h"

#include "base/wire.h"

#include <nats/nats.h>
#include <stdatomic.h>
#include <unistd.h>

#define MOST_SERVERS 16
#define MOST_LISTENERS 4
#define MOST_NAME_BYTES 40
#define PART_BYTES (64 * KIB) /* A caller's patience is for one part, so it lasts over a slow link. */
enum { PART_LAST, PART_MORE };

typedef struct {
    nats_listener *listener;
    void *context;
    natsSubscription *subscription;
    atomic_bool is_done;
} listening;

struct nats {
    natsConnection *connection;
    char name[MOST_NAME_BYTES + 1];
    buf shown;
    listening listeners[MOST_LISTENERS];
    size_t listener_count;
};

struct caller {
    nats *nats;
    usec patience;
    natsInbox *inbox;
    natsSubscription *replies;
    uint64_t serial;
    bool has_asked;
};

static bool check_name(const char *name, error *err)
{
    size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
    return (len && len <= MOST_NAME_BYTES && !name[len]) ||
           FAIL(err, "--name is up to 40 letters, digits, - and _, not '%.60s'", name);
}

static void ignore_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                         void *context)
{
    (void)connection, (void)subscription, (void)status, (void)context;
}

/* The library's defaults would take minutes to notice a dead server, and would then give up for good. */
static natsStatus set_options(natsOptions *options, const nats_address *address, link_use use, bool wants_tls)
{
    natsOptions_SetName(options, "tiptoe");
    natsOptions_SetTimeout(options, 2000);
    natsOptions_SetPingInterval(options, use == LINK_FOR_LEASES ? 1000 : 30000);
    natsOptions_SetMaxPingsOut(options, 3);
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, 250);
    natsOptions_SetWriteDeadline(options, use == LINK_FOR_LEASES ? 2000 : 90000);
    natsOptions_SetErrorHandler(options, ignore_error, NULL);
    natsStatus status = natsOptions_SetSecure(options, wants_tls || address->ca || address->certificate);
    if (!status && address->ca)
        status = natsOptions_LoadCATrustedCertificates(options, address->ca);
    if (!status && address->certificate)
        status = natsOptions_LoadCertificatesChain(options, address->certificate,
                                                   address->key ? address->key : address->certificate);
    if (!status && address->credentials)
        status = natsOptions_SetUserCredentialsFromFiles(options, address->credentials, NULL);
    return status;
}

static natsStatus open_connection(nats *n, const nats_address *address, link_use use)
{
    char *urls[MOST_SERVERS];
    int count = 0;
    bool wants_tls = false;
    for (span rest = span_of(address->urls), one; count < MOST_SERVERS && (one = span_word(&rest)).len;
         count++) {
        urls[count] = span_copy(one);
        wants_tls |= span_begins(one, "tls://");
        span place = span_after_last(span_after_last(one, '@'), '/');
        buf_printf(&n->shown, "%s%.*s", count ? ", " : "", SPAN_ARG(place));
    }
    natsOptions *options = NULL;
    natsStatus status = natsOptions_Create(&options);
    if (!status && !(status = natsOptions_SetServers(options, (const char **)urls, count)) &&
        !(status = set_options(options, address, use, wants_tls)))
        status = natsConnection_Connect(&n->connection, options);
    natsOptions_Destroy(options);
    while (count--)
        free(urls[count]);
    return status;
}

static const char *advice_on(natsStatus status)
{
    switch (status) {
    case NATS_CONNECTION_AUTH_FAILED:
    case NATS_NOT_PERMITTED:
        return "it refused the credentials. Put a password or a token in the URL, or give --nats-credentials";
    case NATS_SSL_ERROR:
    case NATS_SECURE_CONNECTION_REQUIRED:
    case NATS_SECURE_CONNECTION_WANTED:
        return "TLS failed. Use tls:// only for a server that has TLS, and see --nats-ca and --nats-cert";
    case NATS_INVALID_ARG:
        return "that is no address such as nats://10.0.0.1:4222";
    default:
        return "check the address and any files given, or start a server there with: nats-server -js -sd "
               "FOLDER";
    }
}

/* The list is parted at commas and spaces, so a password with one would be shown as a server's name. */
static bool check_passwords(const char *urls, error *err)
{
    span rest = span_of(urls);
    span_word(&rest);
    for (span one; (one = span_word(&rest)).len;)
        if (span_has(one, '@') && span_search(one, "://") == one.len)
            return FAIL(err,
                        "a password or a token for NATS cannot hold a comma or a space, and each URL that "
                        "has one must begin with nats:// or tls://");
    return true;
}

nats *nats_connect(const nats_address *address, link_use use, error *err)
{
    if (!check_name(address->name, err) || !check_passwords(address->urls, err))
        return NULL;
    nats *n = mem_zeroed(sizeof *n);
    span_store(span_of(address->name), n->name, sizeof n->name);
    natsStatus status = open_connection(n, address, use);
    buf_text(&n->shown);
    if (!status)
        return n;
    error_set(err, "cannot connect to NATS at %s (%s): %s", n->shown.ptr, natsStatus_GetText(status),
              advice_on(status));
    nats_close(n);
    return NULL;
}

void nats_close(nats *n)
{
    if (!n)
        return;
    nats_stop_listening(n);
    natsConnection_Destroy(n->connection);
    buf_free(&n->shown);
    free(n);
}

bool nats_is_closed(nats *n)
{
    return natsConnection_IsClosed(n->connection);
}

uint64_t nats_reconnections(nats *n)
{
    natsStatistics *statistics = NULL;
    uint64_t count = 0;
    if (!natsStatistics_Create(&statistics) && !natsConnection_GetStats(n->connection, statistics))
        natsStatistics_GetCounts(statistics, NULL, NULL, NULL, NULL, &count);
    natsStatistics_Destroy(statistics);
    return count;
}

const char *nats_shown_address(const nats *n)
{
    return n->shown.ptr;
}

const char *nats_crawl_name(const nats *n)
{
    return n->name;
}

nats_name nats_subject(const nats *n, const char *kind, int64_t number)
{
    nats_name subject;
    int len = snprintf(subject.text, sizeof subject.text, "tiptoe.%s.%s", n->name, kind);
    if (number >= 0)
        snprintf(subject.text + len, sizeof subject.text - (size_t)len, ".%lld", (long long)number);
    return subject;
}

static span data_of(const natsMsg *message)
{
    return (span){natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)};
}

static void on_message(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                       void *context)
{
    (void)connection, (void)subscription;
    const listening *l = context;
    l->listener(l->context, data_of(message), natsMsg_GetReply(message));
    natsMsg_Destroy(message);
}

static void on_listening_done(void *context)
{
    ((listening *)context)->is_done = true;
}

bool nats_listen(nats *n, nats_name subject, nats_listener *listener, void *context, error *err)
{
    listening *l = &n->listeners[n->listener_count];
    *l = (listening){listener, context};
    natsStatus status =
        natsConnection_Subscribe(&l->subscription, n->connection, subject.text, on_message, l);
    if (status)
        return FAIL(err, "cannot subscribe at NATS: %s", natsStatus_GetText(status));
    natsSubscription_SetOnCompleteCB(l->subscription, on_listening_done, l);
    n->listener_count++;
    return true;
}

void nats_stop_listening(nats *n)
{
    for (listening *l = n->listeners; l < n->listeners + n->listener_count; l++) {
        natsSubscription_Destroy(l->subscription);
        while (!l->is_done)
            usleep(500);
    }
    n->listener_count = 0;
}

void nats_send(nats *n, const char *subject, span message)
{
    natsConnection_Publish(n->connection, subject, message.ptr, (int)message.len);
}

void nats_reply(nats *n, const char *reply_to, span answer)
{
    buf part = {0};
    for (uint64_t number = 0; reply_to && (!number || answer.len); number++) {
        part.len = 0;
        wire_put(&part, number * 2 + (answer.len > PART_BYTES ? PART_MORE : PART_LAST));
        buf_add(&part, span_first(answer, PART_BYTES));
        answer = span_after(answer, PART_BYTES);
        nats_send(n, reply_to, buf_span(&part));
    }
    buf_free(&part);
}

caller *caller_new(nats *n, usec patience)
{
    caller *c = mem_zeroed(sizeof *c);
    *c = (caller){n, patience};
    nats_name subject;
    if (natsInbox_Create(&c->inbox))
        mem_exhausted();
    snprintf(subject.text, sizeof subject.text, "%s.*", c->inbox);
    if (!natsConnection_SubscribeSync(&c->replies, n->connection, subject.text))
        natsSubscription_SetPendingLimits(c->replies, -1, -1);
    return c;
}

void caller_free(caller *c)
{
    if (!c)
        return;
    natsSubscription_Destroy(c->replies);
    natsInbox_Destroy(c->inbox);
    free(c);
}

nats *caller_connection(const caller *c)
{
    return c->nats;
}

/* While the connection is down nothing is sent, so that no old heartbeat waits in a buffer. */
static bool send_request(caller *c, const nats_request *request)
{
    nats_name reply;
    natsMsg *message = NULL;
    snprintf(reply.text, sizeof reply.text, "%s.%llu", c->inbox, (unsigned long long)c->serial++);
    bool ok =
        natsConnection_Status(c->nats->connection) == NATS_CONN_STATUS_CONNECTED &&
        !natsMsg_Create(&message, request->subject, reply.text, request->body.ptr, (int)request->body.len) &&
        (!request->id || !natsMsgHeader_Set(message, "Nats-Msg-Id", request->id)) &&
        !natsConnection_PublishMsg(c->nats->connection, message);
    natsMsg_Destroy(message);
    return ok;
}

/* The next reply to a request from `first` on. The caller destroys it. */
static natsMsg *next_reply(caller *c, uint64_t first, uint64_t *serial, bool *is_unserved)
{
    for (usec deadline = clock_steady() + c->patience, now; (now = clock_steady()) < deadline;) {
        natsMsg *message = NULL;
        natsStatus status =
            natsSubscription_NextMsg(&message, c->replies, MIN((deadline - now) / MILLISECOND + 1, 250));
        if (message && span_to_number(span_after_last(span_of(natsMsg_GetSubject(message)), '.'), serial) &&
            *serial >= first && *serial < c->serial) {
            *is_unserved = natsMsg_IsNoResponders(message);
            return message;
        }
        natsMsg_Destroy(message);
        if ((*is_unserved = status == NATS_NO_RESPONDERS) || (status && status != NATS_TIMEOUT) ||
            natsConnection_Status(c->nats->connection) != NATS_CONN_STATUS_CONNECTED)
            break;
    }
    return NULL;
}

bool nats_request_all(caller *c, nats_request *requests, size_t count, error *err)
{
    uint64_t first = c->serial, serial;
    bool ok = true, is_unserved = false;
    for (size_t i = 0; i < count; i++) {
        requests[i].reply = NULL;
        ok = ok && send_request(c, &requests[i]);
    }
    for (size_t left = count; ok && left && !is_unserved; left--) {
        natsMsg *message = next_reply(c, first, &serial, &is_unserved);
        if (message && !requests[serial - first].reply)
            requests[serial - first].reply = json_read(data_of(message));
        ok = message || is_unserved;
        natsMsg_Destroy(message);
    }
    return ok || FAIL(err, "NATS at %s does not answer", c->nats->shown.ptr);
}

void nats_ask(caller *c, nats_name subject, span question)
{
    c->has_asked = send_request(c, &(nats_request){subject.text, NULL, question});
}

bool nats_await(caller *c, buf *answer)
{
    uint64_t first = c->serial - 1, serial;
    bool is_unserved = false, ok = c->has_asked;
    answer->len = 0;
    for (uint64_t number = 0, head = PART_MORE; ok && head % 2 == PART_MORE; number++) {
        natsMsg *message = next_reply(c, first, &serial, &is_unserved);
        wire in = {message ? data_of(message) : SPAN(""), false};
        head = wire_get(&in);
        ok = !in.bad && head / 2 == number;
        buf_add(answer, in.rest);
        natsMsg_Destroy(message);
    }
    return ok;
}
