#include "crawler/seeds.h"

#include "base/log.h"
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

struct seed_pile {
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
    seed_pile *pile = context;
    url u;
    url_view(s->url, &u);
    if (!span_equal(u.host, buf_span(&pile->last_name))) {
        buf_set(&pile->last_name, u.host);
        pile->last_host = host_id_of(u.host);
        if (json_object_size(pile->sites) < MOST_LISTED_SITES)
            json_object_setn_new(pile->sites, host_site(u.host).ptr, host_site(u.host).len, json_true());
    }
    uint32_t *count = &pile->counts[pile->last_host % COUNTERS];
    uint64_t rank = *count;
    if (*count < MOST_IN_ORDER) {
        ++*count;
    } else {
        url_key key = url_key_in(pile->last_host, &u);
        rank += wire_fixed_at(url_key_span(&key), sizeof(host_id), 7);
    }
    pile->record.len = 0;
    wire_put_fixed(&pile->record, pile->last_host, 8);
    wire_put_fixed(&pile->record, rank, 8);
    put_seed(&pile->record, s, pile->total++);
    sorter_add(pile->sorter, buf_span(&pile->record));
}

static void on_complaint(void *context, const char *message)
{
    (void)context;
    say("%s", message);
}

seed_pile *seed_pile_read(char *const *arguments, size_t count, const char *folder, error *err)
{
    char *place = span_copy(span_of(folder)), *existing = place;
    while (access(existing, F_OK) != 0 && strlen(existing) > 1)
        existing = dirname(existing);
    seed_pile *pile = mem_zeroed(sizeof *pile);
    *pile = (seed_pile){.sites = json_object(),
                        .sorter = sorter_new(SORT_BYTES, existing),
                        .counts = mem_zeroed(COUNTERS * sizeof *pile->counts)};
    free(place);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = seed_argument_read(arguments[i], &(seed_listener){on_seed, on_complaint, pile}, err);
    if (ok && sorter_check(pile->sorter, err))
        return pile;
    seed_pile_free(pile);
    return NULL;
}

void seed_pile_free(seed_pile *pile)
{
    if (!pile)
        return;
    sorter_free(pile->sorter);
    json_decref(pile->sites);
    free(pile->counts);
    buf_free(&pile->record);
    buf_free(&pile->last_name);
    free(pile);
}

const json_t *seed_pile_sites(const seed_pile *pile)
{
    return pile->sites;
}

bool seed_pile_next(seed_pile *pile, buf *batch, error *err)
{
    batch->len = 0;
    for (span record; batch->len < BATCH_BYTES && sorter_next(pile->sorter, &record);)
        buf_add(batch, span_after(record, KEY_BYTES));
    return sorter_check(pile->sorter, err);
}

bool seeds_next(wire *batch, offer *out)
{
    if (!wire_more(batch))
        return false;
    uint64_t marks = wire_get(batch);
    usec ordinal = wire_get_int(batch);
    *out = (offer){
        .lead.flags = LEAD_SEED | (marks & 1 ? LEAD_GUESSED : 0),
        .priority = (int)MIN(marks >> 1, MOST_PRIORITY),
        .order = 1 + MIN(ordinal, EXACTLY_ORDERED + ordinal / ROUGH_STEP),
    };
    return url_view(wire_get_span(batch), &out->url);
}

void seeds_admit(frontier *f, span batch, seed_counts *counts)
{
    offer seed_offer;
    for (wire in = {batch, false}; seeds_next(&in, &seed_offer); frontier_checkpoint(f)) {
        admission result = frontier_admit(f, &seed_offer);
        bool is_skipped = result.skipped && result.skipped != SKIP_FALLBACK;
        ++*(is_skipped ? &counts->skipped : result.is_new ? &counts->added : &counts->known);
    }
}
