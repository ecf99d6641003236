/* The trap rules that need a memory. docs/scope.md gives their reasons; url/shape.c has the rest. */
#include "frontier/core.h"

#include "url/host.h"
#include "url/shape.h"

/* Paths that repeat a few segments may be real, so a host is allowed some. */
#define SUSPECT_REPEATS 3
#define MOST_SUSPECT_PATHS 300

#define LEAST_FILTERS 3
#define MOST_FILTER_SETS 3
#define MOST_RECOMBINATIONS 200

#define MOST_HOSTS_IN_DOMAIN 1000
#define MOST_HOST_LABELS 10
#define MOST_ORIGINS 64

#define BARREN_RUN 100

enum {
    SUSPECT_PATHS = 1,
    FILTER_VALUE,
    FILTER_SET,
    FILTER_SETS,
    RECOMBINATIONS,
    DOMAIN_HOSTS,
    DUPLICATE_RUN
};

typedef struct {
    char bytes[16];
} counter;

static counter counter_of(host_id owner, int kind, uint64_t subject)
{
    counter c;
    wire_set_fixed(c.bytes, owner, 8);
    c.bytes[8] = (char)kind;
    wire_set_fixed(c.bytes + 9, subject, 7);
    return c;
}

static uint64_t count_of(frontier *f, counter c)
{
    span value;
    txn_get(f->txn, TABLE_PATTERNS, (span){c.bytes, sizeof c.bytes}, &value);
    return wire_fixed_at(value, 0, 4);
}

/* Counts one more, unless it has reached `most`. */
static bool count_up(frontier *f, counter c, uint64_t most)
{
    char value[4];
    uint64_t count = count_of(f, c);
    wire_set_fixed(value, count + 1, sizeof value);
    if (count < most)
        txn_put(f->txn, TABLE_PATTERNS, (span){c.bytes, sizeof c.bytes}, (span){value, sizeof value});
    return count < most;
}

static bool is_path_trap(frontier *f, const url *u, host_id id)
{
    path_shape shape = shape_of_path(u);
    return shape.endless || (shape.repeats >= SUSPECT_REPEATS &&
                             !count_up(f, counter_of(id, SUSPECT_PATHS, 0), MOST_SUSPECT_PATHS));
}

/* Takes the next filter out of a query. "colour=red,blue" is two of them. */
static bool next_filter(span *rest, span *name, span *values, span *value)
{
    while (!values->len)
        if (!query_next(rest, name, values))
            return false;
        else if (shape_is_paging(*name))
            values->len = 0;
    size_t len = MIN(MIN(span_index(*values, ','), span_index(*values, '|')), span_search(*values, "%2c"));
    *value = span_first(*values, len);
    *values = span_after(*values, len + (len < values->len && values->ptr[len] == '%' ? 3 : 1));
    return true;
}

/* A catalogue's URLs keep bringing new values under the same few names. A shop's filters bring the
 * same values under ever new sets of names. Only the latter is cut, and only after an allowance. */
static bool is_filter_trap(frontier *f, const url *u, host_id id)
{
    uint64_t path = hash_of(u->path, 0), names = path;
    unsigned filters = 0;
    span rest = u->query, name, values = {0}, value;
    for (; next_filter(&rest, &name, &values, &value); filters++)
        names = hash_of(name, names);
    if (filters < LEAST_FILTERS)
        return false;
    bool has_new_value = false;
    for (rest = u->query; next_filter(&rest, &name, &values, &value);)
        has_new_value |= count_up(f, counter_of(id, FILTER_VALUE, hash_of(value, hash_of(name, path))), 1);
    counter sets = counter_of(id, FILTER_SETS, path);
    if (count_of(f, sets) <= MOST_FILTER_SETS) {
        if (count_up(f, counter_of(id, FILTER_SET, names), 1))
            count_up(f, sets, UINT32_MAX);
        return false;
    }
    return !has_new_value && !count_up(f, counter_of(id, RECOMBINATIONS, path), MOST_RECOMBINATIONS);
}

static bool is_host_trap(frontier *f, const url *u, host_id id)
{
    const host *h = host_find(f, id);
    if (h && h->record.next_place)
        return host_origin_count(&h->record) >= MOST_ORIGINS && host_find_origin(h, u) == NO_ORIGIN;
    unsigned labels = 1;
    for (size_t i = 0; i < u->host.len; i++)
        labels += u->host.ptr[i] == '.';
    host_id domain = named_domain(f, u->host);
    return labels > MOST_HOST_LABELS ||
           (domain != id && !count_up(f, counter_of(domain, DOMAIN_HOSTS, 0), MOST_HOSTS_IN_DOMAIN));
}

static bool is_exempt(const discovery *l)
{
    return l->flags & (FOUND_AS_SEED | FOUND_MOVED);
}

bool traps_is_barren(frontier *f, const url *u, const discovery *l)
{
    return f->state.totals.duplicates >= BARREN_RUN && !f->settings->lifted[SKIP_TRAP_DUPLICATES] &&
           !is_exempt(l) && !(l->flags & FOUND_AS_ASSET) &&
           count_of(f, counter_of(named_host(f, u->host), DUPLICATE_RUN, shape_pattern(u))) >= BARREN_RUN;
}

void traps_note_page(frontier *f, const url *u, bool is_duplicate)
{
    if (!f->state.totals.duplicates)
        return;
    counter run = counter_of(named_host(f, u->host), DUPLICATE_RUN, shape_pattern(u));
    if (is_duplicate)
        count_up(f, run, BARREN_RUN);
    else
        txn_delete(f->txn, TABLE_PATTERNS, (span){run.bytes, sizeof run.bytes});
}

skip_reason traps_judge(frontier *f, const offer *o)
{
    const bool *lifted = f->settings->lifted;
    const url *u = &o->url;
    host_id id = named_host(f, u->host);
    if (is_exempt(&o->discovery))
        return SKIP_NONE;
    if (!lifted[SKIP_TRAP_QUERY] && shape_query_is_endless(u))
        return SKIP_TRAP_QUERY;
    if (!lifted[SKIP_TRAP_CALENDAR] && o->from && shape_leaves_the_present(o->from, u, f->state.wall_time))
        return SKIP_TRAP_CALENDAR;
    if (traps_is_barren(f, u, &o->discovery))
        return SKIP_TRAP_DUPLICATES;
    if (!lifted[SKIP_TRAP_PATH] && is_path_trap(f, u, id))
        return SKIP_TRAP_PATH;
    if (!lifted[SKIP_TRAP_FILTERS] && !(o->discovery.flags & FOUND_AS_ASSET) && is_filter_trap(f, u, id))
        return SKIP_TRAP_FILTERS;
    return !lifted[SKIP_TRAP_HOSTS] && is_host_trap(f, u, id) ? SKIP_TRAP_HOSTS : SKIP_NONE;
}
