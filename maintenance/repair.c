#include "maintenance/repair.h"

#include "dedup/keys.h"
#include "frontier/frontier.h"
#include "frontier/tasks.h"
#include "maintenance/removal.h"
#include "storage/successor.h"

/* To remove a row can leave another without its counterpart. */
#define MOST_ROUNDS 4

static bool commit_if_heavy(frontier *f, error *err)
{
    return !frontier_is_heavy(f) || frontier_commit(f, err);
}

static bool recover_fetches(frontier *f, error *err)
{
    bool ok = true;
    for (uint64_t number = txn_last_number(frontier_txn(f), TABLE_LOG); ok && number; number--) {
        frontier_recover_fetch(f, number);
        ok = commit_if_heavy(f, err);
    }
    tasks_add(frontier_txn(f), TASK_SCOPE);
    tasks_add(frontier_txn(f), TASK_DOMAINS);
    return ok && frontier_commit(f, err);
}

static void keep_finding(void *context, const finding *what)
{
    finding_encode(what, context);
}

static bool drop_what_is_wrong(store *s, frontier *f, bool *was_sound, error *err)
{
    buf findings = {0};
    bool ok = audit_store(s, &(audit_listener){keep_finding, &findings}, &(audit_totals){0}, err);
    for (wire in = {buf_span(&findings), false}; ok && wire_more(&in);) {
        finding what = finding_decode(&in);
        remove_row(frontier_txn(f), &what);
    }
    frontier_recount(f);
    for (wire in = {buf_span(&findings), false}; ok && wire_more(&in);) {
        finding what = finding_decode(&in);
        offer o = {.discovery = what.discovery};
        if (url_view(what.url, &o.url))
            frontier_restore(f, &o);
    }
    *was_sound = !findings.len;
    buf_free(&findings);
    return ok && frontier_commit(f, err);
}

/* A URL whose text is lost is found again among the links of the stored pages. */
static bool mend(store *s, repair_result *result, error *err)
{
    bool ok = true, is_sound = false;
    for (int round = 0; ok && !is_sound && round < MOST_ROUNDS; round++) {
        frontier *f = frontier_open(s, NULL, moment_now(), err);
        ok = f && recover_fetches(f, err) && drop_what_is_wrong(s, f, &is_sound, err);
        while (ok && is_sound && frontier_step(f) != NEVER)
            ok = commit_if_heavy(f, err);
        ok = ok && frontier_commit(f, err);
        result->queued = ok ? frontier_state(f)->totals.queued : 0;
        frontier_close(f);
    }
    return ok && (is_sound || FAIL(err, "not all could be mended. Restore the crawl from a copy"));
}

/* The frontier cannot open with these. */
static bool drop_damaged_meta(store *s, repair_result *result, error *err)
{
    txn *t = txn_write(s);
    bool may_lack_settings = result->salvage.has_lost_meta;
    for (scan rows = scan_prefix(TABLE_META, SPAN("")); scan_next(t, &rows);) {
        if (meta_row_is_sound(scan_key(&rows), rows.value))
            continue;
        may_lack_settings = true;
        txn_delete(t, TABLE_META, scan_key(&rows));
    }
    if (result->salvage.has_lost_meta) /* An older one may name pieces that are in use by now. */
        txn_delete(t, TABLE_META, SPAN(RESERVATION));
    result->has_lost_settings = may_lack_settings && !txn_get(t, TABLE_META, SPAN("settings"), NULL);
    json_t *paused = json_pack("{ss}", "paused", "yes");
    if (result->has_lost_settings)
        stored_settings_put(t, paused);
    json_decref(paused);
    return txn_commit(t, err);
}

static bool repair_rows(store *s, const audit_listener *listener, repair_result *result, error *err)
{
    if (!drop_damaged_meta(s, result, err) || !audit_store(s, listener, &result->found, err))
        return false;
    result->found.findings += result->salvage.damaged_pages + result->has_lost_settings;
    return !result->found.findings || mend(s, result, err);
}

/* The copy is mended before it takes the original's place, so a kill never leaves a crawl that hides its
 * gaps. */
static bool repair_pages(const store *damaged, const audit_listener *listener, repair_result *result,
                         error *err)
{
    store *copy = store_open_successor(damaged, err);
    bool ok = copy && store_salvage(damaged, copy, &result->salvage, err) &&
              repair_rows(copy, listener, result, err);
    store_close(copy);
    ok = ok && store_keep_damaged_file(damaged, err) && store_install_successor(damaged, err);
    store_drop_successor(damaged);
    return ok;
}

bool repair_crawl(const char *folder, const audit_listener *listener, repair_result *result, error *err)
{
    *result = (repair_result){0};
    store *s = store_open(folder, STORE_LOCK, err);
    bool ok = s && store_salvage(s, NULL, &result->salvage, err) &&
              (!result->salvage.damaged_pages || repair_pages(s, listener, result, err));
    store_close(s);
    if (!ok || result->salvage.damaged_pages)
        return ok;
    s = store_open(folder, STORE_SWEEP, err);
    ok = s && repair_rows(s, listener, result, err);
    store_close(s);
    return ok;
}
