/* The scope is a table of roots: a host or a domain, and a path prefix. Each kind of --scope has
 * roots of its own, which follow from the seeds and from where their redirects landed. */
#include "frontier/journal.h"

#include "url/prefix.h"

#define OWNER_BYTES 9

typedef struct {
    char bytes[OWNER_BYTES + 8];
} root;

/* A root that covers everything sorts first among its owner's. */
static root root_of(const frontier *f, host_id owner, span prefix)
{
    root r = {{(char)f->settings->scope}};
    wire_set_fixed(r.bytes + 1, owner, 8);
    wire_set_fixed(r.bytes + OWNER_BYTES, prefix.len ? hash_of(prefix, 0) | 1 : 0, 8);
    return r;
}

static bool has_root(frontier *f, host_id owner, span prefix)
{
    root r = root_of(f, owner, prefix);
    return txn_get(f->txn, TABLE_SCOPE, (span){r.bytes, sizeof r.bytes}, NULL);
}

static void add_root(frontier *f, const url *u, host_id owner, span prefix)
{
    if (has_root(f, owner, prefix))
        return;
    root r = root_of(f, owner, prefix);
    txn_put(f->txn, TABLE_SCOPE, (span){r.bytes, sizeof r.bytes}, SPAN(""));
    uint32_t domain = skip_domain_of(named_domain(f, u->host));
    journal_root(f, (span){r.bytes, sizeof r.bytes}, domain);
    chore_judge_domain(f, domain);
}

bool scope_covers(frontier *f, const url *u)
{
    int kind = f->settings->scope;
    if (kind == SCOPE_ANY || (kind == SCOPE_DOMAIN && has_root(f, named_domain(f, u->host), SPAN(""))))
        return true;
    host_id id = named_host(f, u->host);
    root whole = root_of(f, id, SPAN(""));
    scan roots = scan_prefix(TABLE_SCOPE, (span){whole.bytes, OWNER_BYTES});
    if (!scan_next(f->txn, &roots))
        return false;
    if (span_equal(scan_key(&roots), (span){whole.bytes, sizeof whole.bytes}))
        return true;
    for (size_t len = 1; len <= u->path.len; len++)
        if ((len == u->path.len || u->path.ptr[len] == '/') && has_root(f, id, span_first(u->path, len)))
            return true;
    return false;
}

void scope_add_seed(frontier *f, const url *seed)
{
    int kind = f->settings->scope;
    if (kind != SCOPE_ANY)
        add_root(f, seed, kind == SCOPE_DOMAIN ? named_domain(f, seed->host) : named_host(f, seed->host),
                 kind == SCOPE_PREFIX ? prefix_of_seed(seed) : SPAN(""));
}

span chain_start(frontier *f, const discovery *l)
{
    span start = l->via_url;
    fetch_record step = {.discovery = *l};
    for (int hops = 0; hops <= MOST_REDIRECTS && !(step.discovery.flags & FOUND_AS_SEED) &&
                       fetch_record_get(f->txn, step.discovery.via, &step);
         hops++)
        start = step.discovery.via_url.len && !(step.discovery.flags & FOUND_AS_SEED) ? step.discovery.via_url
                                                                                      : step.url;
    return start;
}

static bool left_its_domain(frontier *f, const url *landing, const discovery *l)
{
    url seed;
    return !url_view(chain_start(f, l), &seed) || domain_id_of(seed.host) != domain_id_of(landing->host);
}

void scope_add_landing(frontier *f, const url *landing, const discovery *l)
{
    span prefix = SPAN("");
    if (f->settings->scope == SCOPE_ANY || (l->flags & FOUND_AS_SEED))
        return;
    if (left_its_domain(f, landing, l) && !prefix_of_landing(landing, &prefix))
        return;
    if (prefix.len)
        add_root(f, landing, named_host(f, landing->host), prefix);
    else
        scope_add_seed(f, landing);
}

void scope_rebuild(frontier *f)
{
    buf text = {0};
    for (scan urls = scan_prefix(TABLE_URLS, SPAN(""));
         f->settings->scope != SCOPE_ANY && scan_next(f->txn, &urls);) {
        url_record r;
        url_key key = url_key_from(scan_key(&urls));
        url u;
        discovery l;
        if (!url_record_decode(urls.value, &r) || !(r.flags & (FOUND_AS_SEED | FOUND_MOVED)) ||
            !ledger_recall(f, &key, &r, &text, &u, &l))
            continue;
        fetch_record last;
        if (r.flags & FOUND_AS_SEED)
            scope_add_seed(f, &u);
        else if (fetch_record_get(f->txn, r.current, &last) && !last.location.len)
            scope_add_landing(f, &u, &l);
        frontier_checkpoint(f);
    }
    buf_free(&text);
}
