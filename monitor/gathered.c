#include "monitor/gathered.h"

#include "base/file.h"
#include "dedup/keys.h"
#include "export/redirects.h"
#include "monitor/report.h"
#include "monitor/seeds.h"
#include "storage/bodies.h"

#include <errno.h>
#include <unistd.h>

static void gather(txn *t, const entry *e, buf *bytes)
{
    fetch_record r = e->record, old;
    url u;
    url_record now;
    if (e->is_damaged || e->is_preview || !url_view(r.url, &u))
        return;
    url_key key = url_key_of(&u);
    url_record_get(t, &key, &now);
    /* The newest wins, but a failure does not replace a version. */
    if (fetch_record_get(t, now.latest, &old) &&
        (!old.failure == !r.failure ? old.fetched_at >= r.fetched_at : r.failure))
        return;
    uint64_t number = txn_last_number(t, TABLE_LOG) + 1;
    body_record body = {0};
    body_ref content = fetch_content(&r);
    bool is_copy = fetch_is_page(&r) && body_record_get(t, &content.sha256, &body) &&
                   fetch_record_get(t, body.first_page, &old) && !url_has_key(old.url, &key);
    if (fetch_is_page(&r) && !is_copy)
        body_record_put(t, &content.sha256, &(body_record){.first_page = number});
    r.duplicate_of = is_copy ? body.first_page : 0;
    r.discovery.via = r.previous = 0;
    r.discovery.via_url = e->source;
    drop_needless_headers(&r);
    bytes->len = 0;
    fetch_record_encode(&r, bytes);
    txn_put_numbered(t, TABLE_LOG, number, buf_span(bytes));
    url_record_put(t, &key,
                   &(url_record){r.failure ? URL_FAILED : URL_FETCHED, .latest = number,
                                 .current = r.failure ? 0 : number});
}

static bool gather_all(store *s, source *records, error *err)
{
    buf batch = {0}, bytes = {0};
    txn *t = txn_write(s);
    bool ok = true;
    for (bool has_more = true; ok && has_more;) {
        has_more = (ok = records->next(records, &batch, err)) && batch.len;
        entry e;
        for (wire in = {buf_span(&batch), false}; has_more && wire_more(&in) && entry_decode(&in, &e);)
            gather(t, &e, &bytes);
        ok = ok && txn_commit_if_heavy(&t, err);
    }
    ok = txn_commit(t, ok ? err : &(error){""}) && ok;
    buf_free(&batch);
    buf_free(&bytes);
    return ok;
}

static void add_seeds(json_t *to, const json_t *more, size_t most)
{
    json_t *items = json_object_get(to, "items");
    json_put_int(to, "count", json_get_int(to, "count") + json_get_int(more, "count"));
    json_put_int(to, "waiting", json_get_int(to, "waiting") + json_get_int(more, "waiting"));
    json_array_extend(items, json_object_get(more, "items"));
    while (json_array_size(items) > most)
        json_array_remove(items, json_array_size(items) - 1);
}

store *gather_records(source *records, error *err)
{
    store *s = store_open_temporary(err);
    if (s && gather_all(s, records, err))
        return s;
    store_close(s);
    return NULL;
}

json_t *gathered_report(store *gathered, source *pages, const json_t *parts, size_t most, error *err)
{
    view v;
    if (!view_open(&v, gathered, err))
        return NULL;
    json_t *elsewhere = json_object();
    report_plan plan = {most, seeds_without_page(&v, most), elsewhere, pages};
    for (size_t i = 0; i < json_array_size(parts); i++) {
        json_object_update(elsewhere, json_object_get(json_array_get(parts, i), "targets"));
        add_seeds(plan.seeds_without_page, json_object_get(json_array_get(parts, i), "seeds"), most);
    }
    json_t *report = report_make(&v, &plan, err);
    view_close(&v, &(error){""});
    json_decref(elsewhere);
    json_decref(plan.seeds_without_page);
    return report;
}
