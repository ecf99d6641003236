/* The link graph as an edge list: source and target with a tab between, or CSV if the output is named so. */
#include "export/format.h"

#include "base/map.h"
#include "parser/content_types.h"

typedef struct {
    const export_context *context;
    row *row;
    map seen;
} page_edges;

static void add_edge(void *context, const found_link *link)
{
    span target = link->url;
    page_edges *edges = context;
    span from = edges->row->entry.record.url;
    buf *out = &edges->row->output;
    uint64_t key = hash_of(target, 0);
    if (span_equal(from, target) || map_find(&edges->seen, key))
        return;
    map_add(&edges->seen, mem_zeroed(sizeof(map_node)), key);
    if (edges->context->is_csv) {
        csv_add_cell(out, from, ',');
        csv_add_cell(out, target, '\n');
        return;
    }
    buf_add(out, from);
    buf_add_char(out, '\t');
    buf_add(out, target);
    buf_add_char(out, '\n');
}

static void render(const export_context *x, coder *c, row *r)
{
    (void)c;
    page_edges edges = {x, r};
    if (r->entry.record.location.len)
        add_edge(&edges, &(found_link){.url = r->entry.record.location});
    else if (status_is_success(r->entry.record.status) && r->entry.record.has_body &&
             !(r->entry.record.discovery.flags & FOUND_AS_SITEMAP))
        links_find(&r->document, &(link_sink){.found = add_edge, .context = &edges, .wants_assets = true});
    for (map_node *node; (node = edges.seen.oldest); free(node))
        map_remove(&edges.seen, node);
}

static void heading(const export_context *x, buf *out)
{
    buf_add_text(out, x->is_csv ? "source,target\r\n" : "");
}

const format LINKS_FORMAT = {
    "links", "tsv edges", .needs = NEED_BODY, .takes_everything = true, .render = render, .heading = heading};
