#include "frontier/journal.h"

#include "settings/values.h"

#define COMMIT_EVERY (250 * MILLISECOND)
#define BYTES_PER_CACHED_HOST (8 * KIB) /* Of --memory. A host takes about a sixteenth of this. */

static size_t pending_weight(const frontier *f)
{
    return txn_weight(f->txn) + BUF_COUNT(f->dirty_hosts, void *) * 4 * KIB + 4 * f->cluster.outbox.len +
           f->cluster.is_dirty;
}

void frontier_set_time(frontier *f, moment now)
{
    crawl_state *state = &f->state;
    /* Within a process the steady clock holds, even on a machine that has no boot id. */
    f->now = f->now ? f->now + (now.steady - state->steady_time)
                    : state_time_at(state, now.boot_id, now.steady, now.wall);
    state->crawl_time = f->now;
    state->boot_id = now.boot_id;
    state->steady_time = now.steady;
    state->wall_time = now.wall;
    if (!pending_weight(f))
        f->commit_due = f->now + COMMIT_EVERY;
}

usec frontier_now(const frontier *f)
{
    return f->now;
}

const settings *frontier_settings(const frontier *f)
{
    return f->settings;
}

const crawl_state *frontier_state(const frontier *f)
{
    return &f->state;
}

txn *frontier_txn(frontier *f)
{
    return f->txn;
}

/* `f->settings` may be NULL. The new settings are stored last, so that a crash repeats what they call for. */
static bool apply_settings(frontier *f, const json_t *before, const json_t *given, error *err)
{
    json_t *merged = settings_merge(before, given);
    settings *next = settings_new(merged, err);
    json_decref(merged);
    if (!next)
        return false;
    settings *old = f->settings;
    f->settings = next;
    if (old && f->state.fetching) { /* The workers go on under the name that the run began with. */
        free(next->token);
        next->token = span_copy(span_of(old->token));
    }
    if (settings_differ(before, next->given, SETTING_JUDGES)) {
        if (strcmp(json_get_text(before, "scope"), json_get_text(next->given, "scope")) != 0)
            scope_rebuild(f);
        chore_judge_all(f);
    }
    if (strcmp(json_get_text(before, "refresh"), json_get_text(next->given, "refresh")) != 0)
        chore_schedule_all(f);
    json_t *stored = settings_to_store(next->given);
    stored_settings_put(f->txn, stored);
    json_decref(stored);
    settings_free(old);
    return true;
}

/* The parked ones sort after all others, so the review takes them too. */
static void review_later_hosts(frontier *f)
{
    due_key first = due_key_make((due){false, f->now + 1}, 0);
    f->review = scan_from(TABLE_DUE, due_key_span(&first), 0);
    f->is_reviewing = true;
}

/* Hosts of one address may be spread over all the nodes, so each takes only its share of the address. */
void set_scheduler_limits(frontier *f)
{
    if (f->scheduler)
        scheduler_set_limits(f->scheduler, f->settings->address_delay * f->cluster.nodes,
                             f->settings->bandwidth);
}

bool frontier_configure(frontier *f, const json_t *given, error *err)
{
    if (!apply_settings(f, f->settings->given, given, err))
        return false;
    set_scheduler_limits(f);
    f->was_steered = true;
    turns_recall_all(f);
    review_later_hosts(f);
    return true;
}

frontier *frontier_open(store *s, const json_t *given, moment now, error *err)
{
    frontier *f = mem_zeroed(sizeof *f);
    *f = (frontier){
        .store = s, .txn = txn_write(s), .coder = coder_new(), .has_chores = true, .parkings = json_array()};
    membership_load(f);
    state_get(f->txn, &f->state);
    frontier_set_time(f, now);
    if (f->state.fetching) /* Any host may have had a request since the last commit. */
        f->state.crashed_at = f->now;
    f->state.fetching = false;
    f->last_fetch = txn_last_number(f->txn, TABLE_LOG);
    pack_open(&f->packs, f->txn);
    f->waiting = scan_prefix(TABLE_DUE, (span){"\0", 1});
    f->parked = scan_prefix(TABLE_DUE, SPAN("\1"));
    json_t *stored = stored_settings_get(f->txn);
    bool ok = apply_settings(f, stored, given, err) && (!txn_failed(f->txn) || frontier_commit(f, err));
    json_decref(stored);
    if (ok)
        return f;
    frontier_close(f);
    return NULL;
}

void frontier_close(frontier *f)
{
    if (!f)
        return;
    hosts_free(f);
    membership_free(f);
    json_decref(f->parkings);
    txn_abort(f->txn);
    pack_close(&f->packs);
    coder_free(f->coder);
    bloom_free(f->seen);
    settings_free(f->settings);
    buf_free(&f->named.name);
    free(f);
}

void frontier_start(frontier *f, scheduler *s, unsigned seats)
{
    f->scheduler = s;
    f->seats = seats;
    f->has_waiting = true;
    f->state.run++;
    f->state.fetching = true;
    f->state.finished = false;
    set_scheduler_limits(f);
    review_later_hosts(f);
    seen_start(f);
}

usec frontier_step(frontier *f)
{
    if (f->is_winding_down) {
        turns_step(f);
        return NEVER;
    }
    seen_fill_some(f);
    usec chores = chores_do_some(f), turns = turns_step(f);
    bool has_more = (f->has_chores && chores == NEVER) || (f->seen && !f->seen_is_whole);
    return has_more ? f->now : MIN(chores, turns);
}

void frontier_wind_down(frontier *f)
{
    if (f->is_winding_down)
        return;
    f->is_winding_down = true;
    turns_recall_all(f);
}

bool frontier_is_winding_down(const frontier *f)
{
    return f->is_winding_down;
}

bool frontier_has_work_in_hand(const frontier *f)
{
    return !f->settings->paused && (f->seated || (f->has_waiting && f->state.totals.queued));
}

bool frontier_is_offline(const frontier *f)
{
    return f->is_offline;
}

frontier_phase frontier_get_phase(const frontier *f)
{
    if (f->jobs_out)
        return FRONTIER_BUSY;
    if (f->is_winding_down)
        return FRONTIER_WOUND_DOWN;
    if (f->has_chores || f->to_tend)
        return FRONTIER_BUSY;
    bool has_work = f->seated || f->has_waiting || f->is_reviewing;
    if (pages_left(f) <= 0 && f->state.totals.queued && !(has_work && f->state.totals.revisits))
        return FRONTIER_AT_BUDGET;
    return has_work ? FRONTIER_BUSY : FRONTIER_FINISHED;
}

bool frontier_has_paused_work(frontier *f)
{
    for (map_node *node = f->hosts.oldest; f->was_steered && node; node = map_next(node)) {
        const host *h = OWNER_OF(node, host, node);
        if (h->settings.paused && h->record.due.time)
            return true;
    }
    return false;
}

void frontier_note_finished(frontier *f, bool is_finished)
{
    if (is_finished != f->state.finished)
        state_put(f->txn, &f->state); /* So that a commit falls due. */
    f->state.finished = is_finished;
}

void frontier_end(frontier *f)
{
    f->state.fetching = false;
}

void frontier_finish_chores(frontier *f)
{
    while (f->has_chores)
        chores_do_some(f);
}

bool is_heavy(const frontier *f)
{
    return pending_weight(f) > (size_t)f->settings->memory / 8;
}

usec frontier_commit_due(const frontier *f)
{
    return is_heavy(f) || txn_failed(f->txn) ? f->now : pending_weight(f) ? f->commit_due : NEVER;
}

bool frontier_commit(frontier *f, error *err)
{
    if (!f->has_failed) {
        hosts_flush(f);
        membership_flush(f);
        pack_flush(&f->packs, f->txn);
        state_put(f->txn, &f->state);
        f->has_failed = !txn_commit(f->txn, &f->failure) || !store_has_room(f->store, &f->failure);
        f->txn = txn_write(f->store);
        if (f->has_failed) /* Memory is ahead of the disk now, so nothing more may be written. */
            txn_mark_damaged(f->txn);
        f->commit_due = f->now + COMMIT_EVERY;
    }
    hosts_trim(f, f->seated + (size_t)f->settings->memory / BYTES_PER_CACHED_HOST);
    if (f->has_failed)
        *err = f->failure;
    return !f->has_failed;
}

void frontier_checkpoint(frontier *f)
{
    error later;
    if (is_heavy(f))
        frontier_commit(f, &later);
}
