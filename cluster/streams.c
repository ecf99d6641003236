#include "cluster/streams.h"

#include "base/digest.h"
#include "base/log.h"

#include <openssl/evp.h>
#include <unistd.h>

#define OPENING_PATIENCE (20 * SECOND) /* Servers that have just started must first elect a leader. */
#define COPIES 3
#define LEAST_STREAM_BYTES (4 * MIB)
#define PEERS_PATIENCE (8 * SECOND)

enum {
    CODE_NO_PEERS = 10005,
    CODE_INSUFFICIENT = 10023,
    CODE_NO_MESSAGE = 10037,
    CODE_NOT_ENABLED_FOR_ACCOUNT = 10039,
    CODE_STORAGE_EXCEEDED = 10047,
    CODE_NAME_IN_USE = 10058,
    CODE_NO_STREAM = 10059,
    CODE_NOT_CLUSTERED = 10074,
    CODE_NOT_ENABLED = 10076,
    CODE_STORE_FAILED = 10077,
    CODE_ACCOUNT_EXCEEDED = 10002,
    CODE_SIZE_REQUIRED = 10113,
    CODE_SIZE_TOO_LARGE = 10122,
    CODE_UNSERVED = -1,
    CODE_SILENT = -2,
};

static nats_name stream_name(const nats *n, const char *kind)
{
    nats_name name;
    snprintf(name.text, sizeof name.text, "tiptoe_%s_%s", nats_crawl_name(n), kind);
    return name;
}

static nats_name api_subject(const nats *n, const char *verb, const char *kind)
{
    nats_name subject;
    snprintf(subject.text, sizeof subject.text, "$JS.API.STREAM.%s.%.100s", verb, stream_name(n, kind).text);
    return subject;
}

/* Gives 0 for a good reply. */
static long long check_reply(const nats *n, const json_t *reply, error *err)
{
    const json_t *problem = json_object_get(reply, "error");
    long long code = !reply ? CODE_UNSERVED : problem ? MAX(json_get_int(problem, "err_code"), 1) : 0;
    const char *place = nats_shown_address(n), *text = json_get_text(problem, "description");
    if (code == CODE_UNSERVED || code == CODE_NOT_ENABLED || code == CODE_NOT_ENABLED_FOR_ACCOUNT)
        error_set(err,
                  "NATS at %s has no JetStream, or the crawl's stream is gone or has no leader. Start the "
                  "servers with: nats-server -js -sd FOLDER",
                  place);
    else if (code == CODE_INSUFFICIENT || code == CODE_STORAGE_EXCEEDED || code == CODE_STORE_FAILED ||
             code == CODE_ACCOUNT_EXCEEDED)
        error_set(err,
                  "NATS at %s is full (%s). Give it more disk, or raise its max_file_store or the stream's "
                  "max_bytes",
                  place, text);
    else if (code == CODE_NO_STREAM)
        error_set(err,
                  "NATS at %s has no crawl named '%s'. See --name, or start one with tiptoe crawl --cluster",
                  place, nats_crawl_name(n));
    else if (code)
        error_set(err, "NATS at %s says: %s", place, text);
    return code;
}

/* Takes the body. Where `reply` is not NULL the caller owns what it is set to. */
static long long call_api(caller *c, const char *verb, const char *kind, json_t *body, json_t **reply,
                          error *err)
{
    buf text = {0};
    nats_name subject = api_subject(caller_connection(c), verb, kind);
    if (body)
        json_write(body, &text);
    nats_request request = {subject.text, NULL, buf_span(&text)};
    long long code = nats_request_all(c, &request, 1, err)
                         ? check_reply(caller_connection(c), request.reply, err)
                         : CODE_SILENT;
    if (reply)
        *reply = request.reply;
    else
        json_decref(request.reply);
    json_decref(body);
    buf_free(&text);
    return code;
}

static long long read_info(caller *c, const char *kind, stream_info *info, error *err)
{
    json_t *reply;
    long long code = call_api(c, "INFO", kind, NULL, &reply, err);
    const json_t *config = json_object_get(reply, "config");
    /* The time of creation differs from replica to replica, so the stream carries a number of ours. */
    *info = (stream_info){hash_of(json_span(json_object_get(config, "description")), 0) | 1,
                          (uint64_t)json_get_int(json_object_get(reply, "state"), "last_seq"),
                          (int)json_get_int(config, "num_replicas"), code == CODE_NO_STREAM};
    json_decref(reply);
    return code;
}

bool stream_get_info(caller *c, const char *kind, stream_info *info, error *err)
{
    return !read_info(c, kind, info, err);
}

/* A quarter of what the account may store, so that a crawl's three streams leave room. */
static json_int_t share_of_account(caller *c, int replicas)
{
    nats_request request = {"$JS.API.INFO"};
    nats_request_all(c, &request, 1, &(error){""});
    json_int_t most = json_get_int(json_object_get(request.reply, "limits"), "max_storage");
    json_decref(request.reply);
    return most > 0 ? most / 4 / replicas : NEVER;
}

/* The feed drops its oldest events at its size. The others have a size only where the account demands one,
 * and refuse new messages there, since each one counts. */
static long long create_stream(caller *c, const char *kind, int replicas, error *err)
{
    const nats *n = caller_connection(c);
    bool is_feed = strcmp(kind, CHANGES_STREAM) == 0;
    json_t *config =
        json_pack("{ss so s[so] ss si ss}", "name", stream_name(n, kind).text, "description",
                  json_sprintf("tiptoe %016llx", (unsigned long long)random_number()), "subjects",
                  nats_subject(n, kind, -1).text, json_sprintf("%s.>", nats_subject(n, kind, -1).text),
                  "storage", "file", "num_replicas", replicas, "discard", is_feed ? "old" : "new");
    long long code =
        is_feed ? CODE_SIZE_REQUIRED : call_api(c, "CREATE", kind, json_incref(config), NULL, err);
    size_t wanted = is_feed ? 1024 * MIB : strcmp(kind, JOURNAL_STREAM) == 0 ? 256 * KIB * MIB : 64 * MIB;
    json_int_t size = code == CODE_SIZE_REQUIRED ? MIN((json_int_t)wanted, share_of_account(c, replicas)) : 0;
    for (bool is_too_large = size; is_too_large; size /= 2) {
        json_put_int(config, "max_bytes", size);
        code = call_api(c, "CREATE", kind, json_incref(config), NULL, err);
        is_too_large =
            size > (json_int_t)LEAST_STREAM_BYTES &&
            (code == CODE_SIZE_TOO_LARGE || code == CODE_STORAGE_EXCEEDED || code == CODE_ACCOUNT_EXCEEDED ||
             (code == CODE_NO_PEERS && strstr(err->text, "storage")));
    }
    json_decref(config);
    return code;
}

/* A stream that was made while a server was down has too few copies. Where the servers are still too few,
 * NATS refuses this, and nothing changes. */
static void add_copies(caller *c, const char *kind)
{
    error ignored;
    json_t *reply;
    if (!call_api(c, "INFO", kind, NULL, &reply, &ignored) &&
        json_object_get(json_object_get(reply, "cluster"), "name")) {
        json_t *config = json_incref(json_object_get(reply, "config"));
        json_put_int(config, "num_replicas", COPIES);
        if (!call_api(c, "UPDATE", kind, config, NULL, &ignored))
            say("the %s stream now has %d copies", kind, COPIES);
    }
    json_decref(reply);
}

bool stream_open(caller *c, const char *kind, bool creates, stream_info *info, error *err)
{
    usec start = clock_steady();
    for (int replicas = COPIES, unserved = 0;; usleep(100000)) {
        long long code = read_info(c, kind, info, err);
        if (!code && creates && info->replicas < COPIES)
            add_copies(c, kind);
        if (code == CODE_NO_STREAM && creates) {
            code = create_stream(c, kind, replicas, err);
            bool lacks_peers = code == CODE_NO_PEERS || code == CODE_INSUFFICIENT;
            if (code == CODE_NOT_CLUSTERED && (code = create_stream(c, kind, 1, err)))
                lacks_peers = false;
            if (lacks_peers && replicas > 1 && clock_steady() > start + PEERS_PATIENCE)
                say("NATS has too few servers for %d copies of the stream, so it gets fewer", replicas--);
            if (!code || code == CODE_NAME_IN_USE)
                code = read_info(c, kind, info, err);
            else if (code == CODE_STORAGE_EXCEEDED || code == CODE_ACCOUNT_EXCEEDED)
                return false;
        }
        if (!code)
            return true;
        if ((code == CODE_NO_STREAM && !creates) || code == CODE_NOT_ENABLED ||
            code == CODE_NOT_ENABLED_FOR_ACCOUNT || (code == CODE_UNSERVED && ++unserved > 10) ||
            clock_steady() > start + OPENING_PATIENCE)
            return false;
    }
}

bool stream_purge(caller *c, const char *kind, nats_name subject, uint64_t before, error *err)
{
    return before <= 1 ||
           !call_api(c, "PURGE", kind, json_pack("{sssI}", "filter", subject.text, "seq", (json_int_t)before),
                     NULL, err);
}

bool stream_append(caller *c, stream_message *messages, size_t count, error *err)
{
    nats_request *requests = mem_zeroed(count * sizeof *requests);
    for (size_t i = 0; i < count; i++)
        requests[i] = (nats_request){messages[i].subject.text, messages[i].id, buf_span(&messages[i].data)};
    bool ok = nats_request_all(c, requests, count, err);
    for (size_t i = 0; i < count; i++) {
        ok = ok && !check_reply(caller_connection(c), requests[i].reply, err);
        messages[i].sequence = (uint64_t)json_get_int(requests[i].reply, "seq");
        json_decref(requests[i].reply);
    }
    free(requests);
    return ok;
}

static void take_message(const json_t *found, stream_message *out)
{
    span text = json_span(json_object_get(found, "data"));
    out->sequence = (uint64_t)json_get_int(found, "seq");
    out->data.len = 0;
    parse_rfc3339(json_span(json_object_get(found, "time")), &out->time);
    int len = EVP_DecodeBlock((unsigned char *)buf_room(&out->data, text.len),
                              (const unsigned char *)text.ptr, (int)text.len);
    out->data.len = len > 0 ? (size_t)len - span_ends(text, "=") - span_ends(text, "==") : 0;
}

bool stream_read(caller *c, const char *kind, stream_message *messages, size_t count, error *err)
{
    nats_name subject = api_subject(caller_connection(c), "MSG.GET", kind);
    nats_request *requests = mem_zeroed(count * sizeof *requests);
    for (size_t i = 0; i < count; i++) {
        stream_message *m = &messages[i];
        m->data.len = 0;
        if (m->wants_last)
            buf_printf(&m->data, "{\"last_by_subj\":\"%s\"}", m->subject.text);
        else if (m->subject.text[0])
            buf_printf(&m->data, "{\"seq\":%llu,\"next_by_subj\":\"%s\"}", (unsigned long long)m->sequence,
                       m->subject.text);
        else
            buf_printf(&m->data, "{\"seq\":%llu}", (unsigned long long)m->sequence);
        requests[i] = (nats_request){subject.text, NULL, buf_span(&m->data)};
    }
    bool ok = nats_request_all(c, requests, count, err);
    for (size_t i = 0; i < count; i++) {
        long long code = ok ? check_reply(caller_connection(c), requests[i].reply, err) : 0;
        ok = ok && (!code || code == CODE_NO_MESSAGE);
        take_message(json_object_get(requests[i].reply, "message"), &messages[i]);
        json_decref(requests[i].reply);
    }
    free(requests);
    return ok;
}

bool stream_has_gone_back(caller *c, const char *kind, uint64_t sequence, usec time, bool *has, error *err)
{
    stream_info info;
    stream_message bookmark = {.sequence = sequence};
    bool ok = !sequence || (stream_get_info(c, kind, &info, err) && stream_read(c, kind, &bookmark, 1, err));
    /* One that is missing from the middle has been purged. */
    *has = ok && sequence && (info.last < sequence || (bookmark.sequence && time && bookmark.time != time));
    buf_free(&bookmark.data);
    return ok;
}
