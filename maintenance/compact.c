#include "maintenance/compact.h"

#include "base/option.h"
#include "frontier/stored_page.h"
#include "storage/lookup.h"
#include "storage/scratch.h"
#include "storage/successor.h"

typedef struct {
    uint64_t offset, uses;
} copied_body;

typedef struct {
    const compact_plan *plan;
    compact_result *result;
    store *copy;
    txn *from, *to;
    pack_writer packs;
    scratch *copied; /* By digest. In the store, such random writes would cost a page each at every commit. */
    coder *coder;
    buf bytes;
    bool has_failed_to_write;
    error *err;
} compactor;

static bool commit_if_heavy(compactor *c)
{
    c->has_failed_to_write = !txn_commit_if_heavy(&c->to, c->err);
    return !c->has_failed_to_write;
}

/* How many newer versions there are, up to the number that are kept. A failure is no version. */
static int64_t count_newer(compactor *c, uint64_t number, const fetch_record *r)
{
    url_record now;
    fetch_record step, later = {0};
    if (c->plan->keep == UNLIMITED || !url_record_find(c->from, r->url, &now))
        return 0;
    int64_t newer = 0;
    for (uint64_t at = now.current;
         at >= number && newer < c->plan->keep && fetch_record_get(c->from, at, &step); at = step.previous) {
        if (step.failure && at != number)
            continue;
        newer += later.url.len && !fetch_has_same_content(&later, &step);
        later = step;
    }
    return newer;
}

static bool copy_stored(compactor *c, const body_record *body, copied_body *out)
{
    out->offset = pack_append(&c->packs, c->to, SPAN(""));
    for (uint64_t at = 0; at < body->length; at += c->bytes.len) {
        c->bytes.len = 0;
        if (!body_read_slice(c->from, body, at, MIB, &c->bytes) || !commit_if_heavy(c))
            return false;
        pack_append(&c->packs, c->to, buf_span(&c->bytes));
    }
    return true;
}

static bool find_copied(compactor *c, span digest, copied_body *out)
{
    span value;
    if (!scratch_get(c->copied, 0, digest, &value))
        return false;
    memcpy(out, value.ptr, sizeof *out);
    return true;
}

static bool copy_body(compactor *c, const body_ref *r)
{
    body_record body;
    copied_body copied = {0};
    if (!find_copied(c, sha256_span(&r->sha256), &copied) &&
        !(body_record_get(c->from, &r->sha256, &body) && copy_stored(c, &body, &copied)))
        return false;
    copied.uses++;
    scratch_set(c->copied, 0, sha256_span(&r->sha256), (span){(const char *)&copied, sizeof copied});
    c->has_failed_to_write = !scratch_check(c->copied, c->err);
    return !c->has_failed_to_write;
}

static bool copy_body_records(compactor *c)
{
    body_record body;
    copied_body copied;
    sha256 digest;
    for (scan rows = scan_prefix(TABLE_BODIES, SPAN("")); scan_next(c->from, &rows) && commit_if_heavy(c);) {
        if (!find_copied(c, scan_key(&rows), &copied) || !body_record_decode(rows.value, &body))
            continue;
        memcpy(&digest, rows.key, sizeof digest);
        body.offset = copied.offset;
        body.uses = copied.uses;
        body_record_put(c->to, &digest, &body);
    }
    return !c->has_failed_to_write;
}

static bool copy_fetch(compactor *c, uint64_t number, span bytes)
{
    fetch_record r;
    if (!fetch_record_decode(bytes, &r))
        return false;
    bool is_old = count_newer(c, number, &r) >= c->plan->keep;
    if (fetch_keeps_body(&r) && (is_old || (int64_t)number <= c->plan->before)) {
        /* Without this, a later change of its markup could not be told from one of its text. */
        r.text_hash = is_old ? 0 : fetch_text_hash(c->from, c->coder, &r);
        r.marks |= MARK_DROPPED;
        c->result->dropped++;
    }
    if (is_old)
        r.request = r.response = SPAN("");
    body_ref bodies[2];
    for (size_t i = fetch_kept_bodies(&r, bodies); i--;)
        if (!copy_body(c, &bodies[i]))
            return false;
    c->bytes.len = 0;
    fetch_record_encode(&r, &c->bytes);
    txn_put_numbered(c->to, TABLE_LOG, number, buf_span(&c->bytes));
    return true;
}

static bool copy_table(compactor *c, table which)
{
    for (scan rows = scan_prefix(which, SPAN("")); scan_next(c->from, &rows);) {
        if (which != TABLE_LOG)
            txn_put(c->to, which, scan_key(&rows), rows.value);
        else if (!copy_fetch(c, wire_fixed_at(scan_key(&rows), 0, 8), rows.value))
            return !c->has_failed_to_write &&
                   FAIL(c->err, "the crawl is damaged. Run tiptoe verify --repair first");
        if (!commit_if_heavy(c))
            return false;
    }
    return true;
}

static bool write_copy(compactor *c, store *original)
{
    c->from = txn_read(original);
    c->to = txn_write(c->copy);
    c->coder = coder_new();
    c->copied = scratch_new(store_folder(c->copy));
    bool ok = true;
    for (table which = 0; ok && which < TABLE_COUNT; which++)
        ok = which == TABLE_BODIES || which == TABLE_PACKS || which == TABLE_FREED || copy_table(c, which);
    ok = ok && copy_body_records(c);
    txn_delete(c->to, TABLE_META, SPAN(RESERVATION)); /* Its pieces have not come along. */
    pack_flush(&c->packs, c->to);
    if (ok)
        ok = txn_commit(c->to, c->err);
    else
        txn_abort(c->to);
    scratch_free(c->copied);
    coder_free(c->coder);
    pack_close(&c->packs);
    buf_free(&c->bytes);
    return txn_commit(c->from, c->err) && ok;
}

bool compact_crawl(const char *folder, const compact_plan *plan, compact_result *result, error *err)
{
    store *original = store_open(folder, STORE_SWEEP, err);
    if (!original)
        return false;
    *result = (compact_result){.bytes_before = store_file_size(original)};
    compactor c = {plan, result, store_open_successor(original, err), .err = err};
    bool ok = c.copy && write_copy(&c, original);
    result->bytes_after = ok ? store_file_size(c.copy) : 0;
    store_close(c.copy);
    ok = ok && store_install_successor(original, err);
    store_drop_successor(original);
    store_close(original);
    return ok;
}
