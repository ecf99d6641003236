#include "monitor/pages.h"

#include "export/export.h"
#include "export/prepare.h"

#define LONGEST_LOOK (300 * MILLISECOND)

typedef struct {
    export_plan plan;
    preparer preparer;
    json_t *pages;
    size_t most;
    uint64_t cursor;
    json_int_t damaged;
} page_search;

static bool take_batch(page_search *s, span batch, error *err)
{
    bool ok = true;
    row r = {0};
    for (wire in = {batch, false};
         ok && json_array_size(s->pages) < s->most && wire_more(&in) && entry_decode(&in, &r.entry);
         r = (row){0}) {
        ok = prepare_row(&s->preparer, &r, err);
        s->cursor = MAX(s->cursor, r.entry.cursor);
        s->damaged += r.entry.is_damaged;
        if (ok && !r.entry.is_damaged && !r.is_unwanted)
            json_array_append_new(s->pages, row_as_object(&s->plan.context.fields, &r));
        row_free(&r);
    }
    return ok;
}

static bool look(page_search *s, store *from, uint64_t last, error *err)
{
    buf place = {0}, batch = {0};
    site_book *sites = site_book_new();
    bool ok = true;
    s->plan.selection.after = s->cursor;
    for (usec end = clock_steady() + LONGEST_LOOK;
         ok && s->cursor < last && json_array_size(s->pages) < s->most && clock_steady() < end;
         batch.len = 0) {
        ok = entries_read(from, &s->plan.selection, sites, &place, &batch, err) &&
             take_batch(s, buf_span(&batch), err);
        if (json_array_size(s->pages) < s->most)
            s->cursor = place.len ? entries_cursor(buf_span(&place)) : MAX(last, s->cursor);
    }
    site_book_free(sites);
    buf_free(&place);
    buf_free(&batch);
    return ok;
}

json_t *pages_after(view *v, const json_t *filters, uint64_t cursor, size_t most, error *err)
{
    page_search s = {.pages = json_array(), .most = most, .cursor = cursor};
    uint64_t last = txn_last_number(v->txn, TABLE_LOG);
    json_t *given = json_pack("{ss}", "fields", "url,title,size,fetched_at");
    json_object_update_missing(given, (json_t *)filters);
    bool ok = export_plan_make(&s.plan, given, false, err);
    if (ok) {
        s.plan.selection.duplicates_may_stand_in = false; /* A copy has the same words. */
        s.preparer = preparer_new(&s.plan, (size_t)s.plan.query->memory);
        ok = look(&s, v->store, last, err);
        preparer_free(&s.preparer);
    }
    json_t *answer = ok ? json_pack("{sOsIsIsI}", "pages", s.pages, "damaged", s.damaged, "cursor",
                                    (json_int_t)s.cursor, "last", (json_int_t)last)
                        : NULL;
    export_plan_free(&s.plan);
    json_decref(given);
    json_decref(s.pages);
    return answer;
}
