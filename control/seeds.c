#include "control/seeds.h"

#include "base/log.h"
#include "base/option.h"
#include "base/sorter.h"
#include "dedup/keys.h"
#include "parser/seed_file.h"
#include "url/host.h"

#include <libgen.h>
#include <unistd.h>

#define SORT_BYTES (24 * MIB)
#define BATCH_BYTES (256 * KIB)
#define KEY_BYTES 16
/* Past so many seeds of one host, the rest are taken in the order of their keys. In the file's order
 * each would cost a page written, since the keys are hashes. */
#define MOST_IN_ORDER 100000
#define COUNTERS (1 << 18)
/* Hosts take their first turns in the file's order: exactly at its start, and roughly after that. */
#define EXACTLY_ORDERED 4096
#define ROUGH_STEP 16384
#define MOST_LISTED_SITES 100

struct seed_list {
    sorter *sorter;
    uint32_t *counts; /* Of seeds, by a few bits of the host's id. */
    uint64_t total;
    buf record, last_name;
    host_id last_host;
    json_t *sites;
};

static void put_seed(buf *batch, const seed *s, uint64_t ordinal)
{
    wire_put(batch, (uint64_t)s->priority << 1 | s->guessed);
    wire_put(batch, ordinal);
    wire_put_span(batch, s->url);
}

bool seeds_from_texts(const json_t *texts, buf *batch, error *err)
{
    const char *text, *problem = NULL;
    buf parsed = {0};
    seed s;
    EACH_TEXT (texts, text) {
        if ((problem = seed_parse(span_of(text), &parsed, &s))) {
            error_set(err, "'%.200s' %s", text, problem);
            break;
        }
        put_seed(batch, &s, text_at);
    }
    buf_free(&parsed);
    return !problem;
}

static void on_seed(void *context, const seed *s)
{
    seed_list *list = context;
    url u;
    url_view(s->url, &u);
    if (!span_equal(u.host, buf_span(&list->last_name))) {
        buf_set(&list->last_name, u.host);
        list->last_host = host_id_of(u.host);
        if (json_object_size(list->sites) < MOST_LISTED_SITES)
            json_object_setn_new(list->sites, host_site(u.host).ptr, host_site(u.host).len, json_true());
    }
    uint32_t *count = &list->counts[list->last_host % COUNTERS];
    uint64_t rank = *count;
    if (*count < MOST_IN_ORDER) {
        ++*count;
    } else {
        url_key key = url_key_in(list->last_host, &u);
        rank += wire_fixed_at(url_key_span(&key), sizeof(host_id), 7);
    }
    list->record.len = 0;
    wire_put_fixed(&list->record, list->last_host, 8);
    wire_put_fixed(&list->record, rank, 8);
    put_seed(&list->record, s, list->total++);
    sorter_add(list->sorter, buf_span(&list->record));
}

static void on_complaint(void *context, const char *message)
{
    (void)context;
    say("%s", message);
}

seed_list *seed_list_read(char *const *arguments, size_t count, const char *folder, error *err)
{
    char *place = span_copy(span_of(folder)), *existing = place;
    while (access(existing, F_OK) != 0 && strlen(existing) > 1)
        existing = dirname(existing);
    seed_list *list = mem_zeroed(sizeof *list);
    *list = (seed_list){.sites = json_object(),
                        .sorter = sorter_new(SORT_BYTES, existing),
                        .counts = mem_zeroed(COUNTERS * sizeof *list->counts)};
    free(place);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = seed_argument_read(arguments[i], &(seed_listener){on_seed, on_complaint, list}, err);
    if (ok && sorter_check(list->sorter, err))
        return list;
    seed_list_free(list);
    return NULL;
}

void seed_list_free(seed_list *list)
{
    if (!list)
        return;
    sorter_free(list->sorter);
    json_decref(list->sites);
    free(list->counts);
    buf_free(&list->record);
    buf_free(&list->last_name);
    free(list);
}

const json_t *seed_list_sites(const seed_list *list)
{
    return list->sites;
}

bool seed_list_next(seed_list *list, buf *batch, error *err)
{
    batch->len = 0;
    for (span record; batch->len < BATCH_BYTES && sorter_next(list->sorter, &record);)
        buf_add(batch, span_after(record, KEY_BYTES));
    return sorter_check(list->sorter, err);
}

bool seeds_next(wire *batch, offer *out)
{
    if (!wire_more(batch))
        return false;
    uint64_t marks = wire_get(batch);
    usec ordinal = wire_get_int(batch);
    *out = (offer){
        .discovery.flags = FOUND_AS_SEED | (marks & 1 ? FOUND_GUESSED : 0),
        .priority = (int)MIN(marks >> 1, MOST_PRIORITY),
        .order = 1 + MIN(ordinal, EXACTLY_ORDERED + ordinal / ROUGH_STEP),
    };
    return url_view(wire_get_span(batch), &out->url);
}
