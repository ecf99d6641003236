#include "monitor/view.h"

#include "storage/lookup.h"

#define ROWS_A_SNAPSHOT 5000

bool view_open(view *v, store *s, error *err)
{
    *v = (view){.store = s, .settings = stored_settings_load(s, NULL, err)};
    if (!v->settings)
        return false;
    bool is_busy = store_is_busy(store_folder(s));
    v->txn = txn_read(s);
    state_get(v->txn, &v->state);
    v->now = state_time_now(&v->state);
    v->wall = clock_wall();
    v->own = own_slots_get(v->txn);
    json_t *cluster = txn_get_json(v->txn, TABLE_META, SPAN("cluster"));
    v->pages = cluster ? json_get_int(cluster, "pages") : v->state.totals.pages;
    json_decref(cluster);
    v->is_running = is_busy && v->state.fetching;
    return true;
}

void view_step(view *v)
{
    if (++v->steps % ROWS_A_SNAPSHOT || txn_failed(v->txn))
        return;
    txn_abort(v->txn);
    v->txn = txn_read(v->store);
}

bool view_scan(view *v, scan *rows)
{
    view_step(v);
    return scan_next(v->txn, rows);
}

bool view_close(view *v, error *err)
{
    settings_free(v->settings);
    return txn_commit(v->txn, err);
}

const char *view_spent_budget(const view *v)
{
    return v->pages >= v->settings->max_pages              ? "max-pages"
           : v->state.body_bytes >= v->settings->max_bytes ? "max-bytes"
                                                           : NULL;
}

json_t *view_time(const view *v, usec crawl_time)
{
    return json_time_or_null(crawl_time ? v->wall + (crawl_time - v->now) : 0);
}

bool view_step_back(view *v, const discovery *d, fetch_record *out)
{
    url_record source = {.current = d->via};
    if (!d->via)
        url_record_find(v->txn, d->via_url, &source);
    return fetch_record_get(v->txn, source.current, out);
}

bool view_find_url(view *v, span typed, buf *text, url_record *record, error *err)
{
    static const char *const forms[] = {"https://", "http://", "https://www.", "http://www."};
    bool guessed;
    text->len = 0;
    if (url_parse_typed(typed, text, &guessed) != URL_OK)
        return FAIL(err, "'%.*s' is not an http or https URL", SPAN_ARG(span_first(typed, 200)));
    url_record_find(v->txn, buf_span(text), record);
    buf form = {0}, other = {0};
    for (size_t i = 0; guessed && i < COUNT_OF(forms); i++) {
        url_record found;
        skip_entry skipped;
        form.len = other.len = 0;
        buf_printf(&form, "%s%.*s", forms[i], SPAN_ARG(span_trim(typed)));
        if (url_parse(buf_span(&form), NULL, NULL, &other) == URL_OK &&
            url_record_find(v->txn, buf_span(&other), &found) &&
            !(found.state == URL_SKIPPED && skip_entry_get(v->txn, &found, &skipped) &&
              skipped.reason == SKIP_FALLBACK)) {
            *record = found;
            buf_swap(text, &other);
            break;
        }
    }
    url_record routed;
    buf_set(&other, buf_span(text));
    url_add_route(typed, &other);
    if (url_record_find(v->txn, buf_span(&other), &routed)) {
        *record = routed;
        buf_swap(text, &other);
    }
    buf_free(&form);
    buf_free(&other);
    return true;
}

bool view_is_circle(view *v, const url_record *record)
{
    buf text = {0};
    url_record end = *record;
    bool ends = url_record_follow_redirects(v->txn, &text, &end);
    buf_free(&text);
    return !ends;
}

bool view_read_url(view *v, const url_key *key, const url_record *record, buf *text, discovery *out)
{
    host_record host = {0};
    bool found = (record->state != URL_QUEUED || host_record_get(v->txn, url_key_host(key), &host)) &&
                 url_record_read(v->txn, key, record, &host, text, out);
    host_record_free(&host);
    return found;
}
