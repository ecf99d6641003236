#include "base/log.h"
#include "cli/target.h"
#include "export/output.h"
#include "storage/bodies.h"
#include "storage/urls.h"

static const option rows[] = {
    {"at", OPTION_TIME, 0, "TIME", NULL, "The version of that time: 2026-03-01T12:00Z, or 2h (ago)"}};
static const option_table OWN = {rows, COUNT_OF(rows)};

/* In a cluster, each hop of a chain may lie on another node. */
static void follow_across_nodes(const invocation *call, json_t *typed)
{
    for (int hops = 0; hops <= MOST_REDIRECTS; hops++) {
        json_t *story =
            target_ask(call, json_pack("{sssO}", "ask", "explain", "url", typed), NULL, &(error){""});
        span target =
            json_span(json_object_get(json_array_get(json_object_get(story, "visits"), 0), "redirect"));
        bool moves = target.len;
        if (moves)
            json_string_setn(typed, target.ptr, target.len);
        json_decref(story);
        if (!moves)
            break;
    }
}

/* *slice holds the first of its stored bytes. */
static bool write_large(const invocation *call, json_t *question, const json_t *stored, buf *slice,
                        output *out, error *err)
{
    body_ref body = {.size = (uint64_t)json_get_int(stored, "size")};
    span hex = json_span(json_object_get(stored, "sha256"));
    for (size_t i = 0; i < SHA256_SIZE && 2 * i + 1 < hex.len; i++)
        body.sha256.bytes[i] = (char)(hex_value(hex.ptr[2 * i]) * 16 + hex_value(hex.ptr[2 * i + 1]));
    unpacker *u = unpacker_new(json_span(json_object_get(stored, "codings")), body,
                               (byte_sink){output_take, &(output_sink){out, err}});
    bool ok = true;
    for (long long offset = 0; ok;) {
        error_set(err, "its body is damaged, or has just been replaced. See tiptoe verify");
        ok = slice->len && unpacker_add(u, buf_span(slice));
        if (!ok || (offset += (long long)slice->len) >= json_get_int(stored, "length"))
            break;
        json_put_int(question, "offset", offset);
        json_t *answer = target_ask(call, json_incref(question), slice, err);
        ok = answer;
        json_decref(answer);
    }
    return unpacker_end(u) && ok;
}

static int run(invocation *call)
{
    error err;
    usec at = 0;
    if (!read_own_options(call, &at, &err))
        return fail_usage(call, &err);
    buf body = {0};
    json_t *typed = json_text(span_of(call->arguments[0]));
    if (call->common.nats.urls && !at)
        follow_across_nodes(call, typed);
    json_t *question = json_pack("{sssosI}", "ask", "body", "url", typed, "at", (json_int_t)at),
           *answer = target_ask(call, json_incref(question), &body, &err);
    if (answer && !status_is_success((int)json_get_int(answer, "status")))
        say("this is the body of a reply with status %lld", json_get_int(answer, "status"));
    output out = {0};
    const json_t *stored = json_object_get(answer, "stored");
    bool ok = answer && output_open(&out, NULL, &err) &&
              output_close(&out,
                           stored ? write_large(call, question, stored, &body, &out, &err)
                                  : output_write(&out, buf_span(&body), &err),
                           false, &err);
    json_decref(question);
    json_decref(answer);
    buf_free(&body);
    return ok || out.reader_is_gone ? EXIT_SUCCESS : fail_work(&err);
}

const command CAT_COMMAND = {
    "cat",
    "URL",
    1,
    1,
    "Write the body of one page",
    "It is decompressed, and otherwise as it was served. Stored redirects are followed.",
    "tiptoe cat https://example.com/\ntiptoe cat https://example.com/ --at 2026-03-01",
    {&OWN},
    .takes_cluster = true,
    .run = run};
