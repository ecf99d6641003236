#include "frontier/part_relay.h"

#define PIECE_BYTES (256 * KIB) /* A message of the journal may have 1 MiB. */
/* A new holder reads a slot's old events too, and must not send their requests again. */
#define LONGEST_JOURNEY MINUTE

static void tell(const frontier_env *env, event_kind kind, host_id to, uint64_t id, span bytes)
{
    for (size_t at = 0; at < bytes.len; at += PIECE_BYTES)
        env_tell(env, &(frontier_event){kind, host_slot(to),
                                        .part = {id, env->wall, at, bytes.len,
                                                 span_first(span_after(bytes, at), PIECE_BYTES)}});
}

void relay_ask(const frontier_env *env, const job *j)
{
    buf out = {0};
    const span texts[] = {j->url.text, buf_span(&j->part.page_url), buf_span(&j->headers),
                          buf_span(&j->part.upload)};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        wire_put_span(&out, texts[i]);
    const uint64_t numbers[] = {j->part.page_host, j->discovery.depth,    j->part.is_post,
                                j->part.is_code,   j->part.is_cross_site, j->part.is_for_revisit};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        wire_put(&out, numbers[i]);
    tell(env, EVENT_PART_ASKED, j->host, j->part.id, buf_span(&out));
    buf_free(&out);
}

job *relay_read_request(const frontier_env *env, const frontier_event *e)
{
    wire in = {e->part.bytes, false};
    job *j =
        env->wall < e->part.at + LONGEST_JOURNEY ? job_new(JOB_PART, wire_get_span(&in), SPAN("")) : NULL;
    if (!j)
        return NULL;
    buf *texts[] = {&j->part.page_url, &j->headers, &j->part.upload};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buf_add(texts[i], wire_get_span(&in));
    j->part.page_host = wire_get(&in);
    j->discovery.depth = (uint32_t)wire_get(&in);
    bool *flags[] = {&j->part.is_post, &j->part.is_code, &j->part.is_cross_site, &j->part.is_for_revisit};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *flags[i] = wire_get(&in);
    j->part.id = e->part.id;
    j->part.is_relayed = true;
    return j;
}

void relay_answer(const frontier_env *env, const job *j)
{
    buf record = {0}, out = {0};
    fetch_record_encode(&j->record, &record);
    const span texts[] = {buf_span(&record), buf_span(&j->part.refusal), span_of(j->codings),
                          buf_span(&j->body)};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        wire_put_span(&out, texts[i]);
    wire_put(&out, (uint64_t)MAX(j->part.fresh_for, 0));
    tell(env, EVENT_PART_ANSWERED, j->part.page_host, j->part.id, buf_span(&out));
    buf_free(&record);
    buf_free(&out);
}

bool relay_read_answer(const frontier_event *e, job *j)
{
    j->texts.len = e->part.offset ? j->texts.len : 0;
    if (e->part.offset == j->texts.len)
        buf_add(&j->texts, e->part.bytes);
    wire in = {buf_span(&j->texts), false};
    if (j->texts.len != e->part.total || !fetch_record_decode(wire_get_span(&in), &j->record))
        return false;
    buf_set(&j->part.refusal, wire_get_span(&in));
    span_store(wire_get_span(&in), j->codings, sizeof j->codings);
    buf_set(&j->body, wire_get_span(&in));
    j->part.fresh_for = wire_get_int(&in);
    return true;
}
