#include "export/pipeline.h"

#include "base/log.h"
#include "base/thread.h"
#include "export/kinds.h"
#include "export/large.h"
#include "export/prepare.h"

#include <malloc.h>
#include <stdatomic.h>

#define MOST_NAMED_DAMAGED 10
#define OWN_MEMORY (24 * MIB) /* The program, and the process that reads the store. */
#define LARGE_SHARE (64 * MIB)
#define MEMORY_A_THREAD (12 * MIB)

enum { GATE_CHOOSE, GATE_WRITE, GATES };

typedef struct {
    export_plan *plan;
    source *source;
    buf *first;
    export_counts *counts;

    pthread_mutex_t read_lock, lock, scratch_lock;
    pthread_cond_t moved;
    uint64_t tickets, turns[GATES];
    size_t memory, memory_in_use;
    atomic_bool is_over;
    bool has_failed;
    error failure;
    bool has_met_piles;
} pipeline;

typedef struct {
    pipeline *pipeline;
    pthread_t thread;
    preparer preparer;
    buf batch, rows, joined, packed;
    size_t row_count, memory;
    large_body large; /* Until that has passed, this hand keeps the lock on the source. */
    bool holds_source;
} hand;

span pack_bytes(coder *c, packing how, span bytes, buf *room)
{
    if (how == PACKING_NONE)
        return bytes;
    room->len = 0;
    (how == PACKING_GZIP ? coder_gzip : coder_zstd)(c, bytes, room);
    return buf_span(room);
}

static void fail_with(pipeline *p, const error *err)
{
    pthread_mutex_lock(&p->lock);
    if (!p->has_failed)
        p->failure = *err;
    p->is_over = true;
    p->has_failed = true;
    pthread_mutex_unlock(&p->lock);
}

/* Gives whether the export is still sound. */
static bool enter_gate(pipeline *p, int gate, uint64_t ticket)
{
    pthread_mutex_lock(&p->lock);
    while (p->turns[gate] != ticket)
        pthread_cond_wait(&p->moved, &p->lock);
    bool is_sound = !p->has_failed;
    pthread_mutex_unlock(&p->lock);
    return is_sound;
}

static void leave_gate(pipeline *p, int gate)
{
    pthread_mutex_lock(&p->lock);
    p->turns[gate]++;
    pthread_cond_broadcast(&p->moved);
    pthread_mutex_unlock(&p->lock);
}

/* Its pages are worked on one after the other, but their rows stay until the end. Batches take their share in
 * order, so the first always gets it. */
static void take_memory(hand *h)
{
    pipeline *p = h->pipeline;
    entry e;
    h->memory = 0;
    for (wire in = {buf_span(&h->batch), false}; wire_more(&in) && entry_decode(&in, &e);) {
        h->memory = MAX(h->memory, e.is_too_large || e.is_preview ? 0 : preparing_memory(p->plan, &e.record));
        h->large = (large_body){p->source, e.large_length};
    }
    h->memory += BODY_COPIES * MIB + h->batch.len;
    pthread_mutex_lock(&p->lock);
    while (p->memory_in_use && p->memory_in_use + h->memory > p->memory)
        pthread_cond_wait(&p->moved, &p->lock);
    p->memory_in_use += h->memory;
    pthread_mutex_unlock(&p->lock);
}

static void give_memory_back(hand *h)
{
    pipeline *p = h->pipeline;
    buf_reset(&h->batch);
    buf_reset(&h->joined);
    buf_reset(&h->packed);
    if (h->memory > LARGE_SHARE)
        malloc_trim(0);
    pthread_mutex_lock(&p->lock);
    p->memory_in_use -= h->memory;
    pthread_cond_broadcast(&p->moved);
    pthread_mutex_unlock(&p->lock);
}

static bool read_batch(hand *h, uint64_t *ticket)
{
    pipeline *p = h->pipeline;
    error err;
    pthread_mutex_lock(&p->read_lock);
    h->batch.len = 0;
    if (!p->tickets)
        buf_swap(&h->batch, p->first);
    else if (!p->is_over && !p->source->next(p->source, &h->batch, &err))
        fail_with(p, &err);
    bool has_batch = h->batch.len && !p->is_over;
    *ticket = p->tickets;
    p->tickets += has_batch;
    if (has_batch)
        take_memory(h);
    if (!(h->holds_source = has_batch && h->large.left))
        pthread_mutex_unlock(&p->read_lock);
    return has_batch;
}

static void let_go_of_source(hand *h)
{
    error err;
    if (!h->pipeline->is_over && !large_body_skip(&h->large, &err))
        fail_with(h->pipeline, &err);
    pthread_mutex_unlock(&h->pipeline->read_lock);
}

static bool prepare_rows(hand *h, error *err)
{
    h->row_count = 0;
    for (wire in = {buf_span(&h->batch), false}; wire_more(&in) && !h->pipeline->is_over;) {
        if (h->row_count == BUF_COUNT(h->rows, row))
            buf_add_zeros(&h->rows, sizeof(row));
        row *r = BUF_ITEMS(h->rows, row) + h->row_count++;
        if (!entry_decode(&in, &r->entry))
            return FAIL(err, "a batch of pages arrived damaged");
        r->large = r->entry.large_length ? &h->large : NULL;
        if (!prepare_row(&h->preparer, r, err))
            return false;
    }
    return true;
}

/* A store knows its own duplicates. Only where stores meet, or originals drop out, must we remember. */
static bool is_repeat(pipeline *p, row *r)
{
    const selection *which = &p->plan->selection;
    scratch *seen = p->plan->context.scratch;
    entry *e = &r->entry;
    if (!fetch_is_page(&e->record) || !(which->duplicates_may_stand_in || e->original_is_absent))
        return false;
    if (which->query->is_feed || which->query->all_versions) {
        e->original_is_absent = true;
        return false;
    }
    body_ref content = fetch_content(&e->record);
    span digest = sha256_span(&content.sha256), first;
    if (!scratch_get(seen, KIND_BODY, digest, &first)) {
        scratch_add(seen, KIND_BODY, digest, which->duplicates ? e->record.url : SPAN(""));
        e->original_is_absent = true;
        if (!which->duplicates || p->source->is_merged)
            e->original = SPAN("");
        return false;
    }
    if (which->duplicates && !span_equal(e->original, first)) {
        buf_set(&r->original, first);
        e->original = buf_span(&r->original);
        e->original_is_absent = true; /* It may be stored in another coding, so it is no stand-in for this. */
    }
    return !which->duplicates;
}

/* Several stores may hold one URL. The previews come first, and tell which has its newest version. */
static bool is_outdated(pipeline *p, const entry *e)
{
    scratch *seen = p->plan->context.scratch;
    span stored;
    usec newest =
        scratch_get(seen, KIND_NEWEST, e->record.url, &stored) ? (usec)wire_fixed_at(stored, 0, 8) : 0;
    char time[8];
    wire_set_fixed(time, (uint64_t)e->record.fetched_at, sizeof time);
    if (e->is_preview && e->record.fetched_at > newest)
        scratch_set(seen, KIND_NEWEST, e->record.url, (span){time, sizeof time});
    return e->is_preview || (newest && e->record.fetched_at != newest) ||
           !scratch_add(seen, KIND_URL, e->record.url, SPAN(""));
}

static bool was_piled_before(pipeline *p, const entry *e)
{
    scratch *seen = p->plan->context.scratch;
    p->has_met_piles |= e->is_piled;
    return p->has_met_piles && (e->is_piled ? !scratch_add(seen, KIND_PILED, e->record.url, SPAN(""))
                                            : scratch_get(seen, KIND_PILED, e->record.url, NULL));
}

static bool count_row(pipeline *p)
{
    if (++p->counts->rows >= p->plan->query->limit)
        p->is_over = true;
    return true;
}

static bool is_chosen(pipeline *p, row *r)
{
    const query *q = p->plan->query;
    export_counts *counts = p->counts;
    error err;
    if (r->entry.is_preview && p->plan->format->preview &&
        !p->plan->format->preview(&p->plan->context, r, &err))
        fail_with(p, &err);
    if (counts->rows >= q->limit || was_piled_before(p, &r->entry) ||
        (p->source->is_merged && !q->all_versions && r->entry.record.url.len && is_outdated(p, &r->entry)) ||
        r->entry.is_preview)
        return false;
    if (r->entry.is_damaged && ++counts->damaged <= MOST_NAMED_DAMAGED)
        say("%.*s is damaged, and is left out",
            SPAN_ARG(r->entry.record.url.len ? r->entry.record.url : SPAN("a record")));
    counts->objecting += r->objects && (p->plan->selection.duplicates || !r->entry.original.len);
    if (r->entry.is_withdrawn)
        return p->plan->selection.withdrawn || count_row(p);
    counts->without_text += r->is_unwanted && r->extraction.problem.len;
    if (r->entry.is_damaged || r->is_unwanted)
        return false;
    bool is_exact = r->entry.original.len && !r->entry.original_is_absent;
    bool is_near =
        q->near_duplicates && !(is_exact && q->near_duplicates == NEAR_MARK) &&
        near_find_or_add(p->plan->context.scratch, &r->signature, r->entry.record.url, &r->near_original);
    counts->near_duplicates += is_near && (!is_exact || p->plan->selection.duplicates);
    if (is_near && q->near_duplicates == NEAR_DROP)
        return r->entry.is_withdrawn =
                   p->plan->selection.withdrawn && is_exact && !p->plan->selection.duplicates;
    if (is_repeat(p, r))
        return r->entry.is_withdrawn = p->plan->selection.withdrawn;
    counts->without_text += r->extraction.problem.len > 0;
    return count_row(p);
}

static void render_rows(hand *h)
{
    const export_plan *plan = h->pipeline->plan;
    h->joined.len = 0;
    for (row *r = BUF_ITEMS(h->rows, row); r < BUF_ITEMS(h->rows, row) + h->row_count; r++) {
        if (!r->is_dropped && plan->format->render)
            plan->format->render(&plan->context, h->preparer.coder, r);
        if (!plan->format->write)
            buf_add(&h->joined, buf_span(&r->output));
    }
    if (h->joined.len && plan->context.packing) {
        pack_bytes(h->preparer.coder, plan->context.packing, buf_span(&h->joined), &h->packed);
        buf_swap(&h->joined, &h->packed);
    }
}

static bool write_rows(hand *h, error *err)
{
    pipeline *p = h->pipeline;
    export_context *x = &p->plan->context;
    if (!p->plan->format->write)
        return output_write(&x->out, buf_span(&h->joined), err) &&
               (!x->query->follow || output_flush(&x->out, err));
    bool ok = true;
    pthread_mutex_lock(&p->scratch_lock);
    for (const row *r = BUF_ITEMS(h->rows, row); ok && r < BUF_ITEMS(h->rows, row) + h->row_count; r++)
        ok = r->is_dropped || p->plan->format->write(x, r, err);
    pthread_mutex_unlock(&p->scratch_lock);
    return ok;
}

static void clear_rows(hand *h)
{
    for (row *r = BUF_ITEMS(h->rows, row); r < BUF_ITEMS(h->rows, row) + h->row_count; r++) {
        row_free(r);
        *r = (row){0};
    }
    h->row_count = 0;
    give_memory_back(h);
}

static void *work(void *context)
{
    hand *h = context;
    pipeline *p = h->pipeline;
    error err;
    for (uint64_t ticket; read_batch(h, &ticket); clear_rows(h)) {
        if (!prepare_rows(h, &err))
            fail_with(p, &err);
        bool is_sound = enter_gate(p, GATE_CHOOSE, ticket);
        pthread_mutex_lock(&p->scratch_lock);
        for (row *r = BUF_ITEMS(h->rows, row); r < BUF_ITEMS(h->rows, row) + h->row_count; r++)
            r->is_dropped = !is_sound || !is_chosen(p, r);
        pthread_mutex_unlock(&p->scratch_lock);
        leave_gate(p, GATE_CHOOSE);
        render_rows(h);
        if (enter_gate(p, GATE_WRITE, ticket) && !write_rows(h, &err))
            fail_with(p, &err);
        leave_gate(p, GATE_WRITE);
        if (h->holds_source)
            let_go_of_source(h);
    }
    return NULL;
}

bool pipeline_run(export_plan *plan, source *from, buf *first, export_counts *counts, error *err)
{
    pipeline p = {plan,
                  from,
                  first,
                  counts,
                  PTHREAD_MUTEX_INITIALIZER,
                  PTHREAD_MUTEX_INITIALIZER,
                  PTHREAD_MUTEX_INITIALIZER,
                  PTHREAD_COND_INITIALIZER};
    /* More hands than cores, since one that is ahead waits at a gate. Fewer will do if some cannot start. */
    const query *q = plan->query;
    p.memory = (size_t)q->memory - OWN_MEMORY;
    unsigned count = q->follow    ? 1
                     : q->threads ? (unsigned)q->threads
                                  : core_count() + core_count() / 2 + 1,
             started = 1;
    count = (unsigned)MIN(count, p.memory / MEMORY_A_THREAD);
    hand *hands = mem_zeroed(count * sizeof *hands);
    for (unsigned i = 0; i < count; i++)
        hands[i] = (hand){.pipeline = &p, .preparer = preparer_new(plan, p.memory)};
    while (started < count && thread_start(&hands[started].thread, "export", work, &hands[started], err))
        started++;
    work(&hands[0]);
    for (unsigned i = 0; i < count; i++) {
        if (i && i < started)
            pthread_join(hands[i].thread, NULL);
        preparer_free(&hands[i].preparer);
        buf *owned[] = {&hands[i].batch, &hands[i].rows, &hands[i].joined, &hands[i].packed};
        for (size_t j = 0; j < COUNT_OF(owned); j++)
            buf_free(owned[j]);
    }
    free(hands);
    *err = p.failure;
    return !p.has_failed;
}
