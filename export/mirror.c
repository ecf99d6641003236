/* A folder that opens from disk. Every URL is given its file first, so that a page can name those that come
 * after it. */
#include "dedup/keys.h"
#include "export/file_names.h"
#include "export/folder.h"
#include "export/kinds.h"
#include "export/redirects.h"
#include "parser/content_types.h"
#include "parser/relink.h"

/* What the scratch map holds for a URL begins with one of these. A path follows, or a URL, a line end and a
 * fragment. */
enum { HAS_FILE = 'f', REDIRECTS = 'r' };

typedef struct {
    export_context *context;
    span path; /* Of the file that is being written. */
    buf target, fragment;
} linker;

static bool look_up(export_context *x, span url_text, span *value)
{
    url u;
    url_key key = url_view(url_text, &u) ? url_key_of(&u) : (url_key){{0}};
    return scratch_get(x->scratch, KIND_MIRRORED, url_key_span(&key), value);
}

static bool is_mirrored(const fetch_record *f)
{
    return f->has_body && status_is_success(f->status) && !f->location.len &&
           !(f->discovery.flags & FOUND_AS_SITEMAP);
}

static bool preview(export_context *x, const row *r, error *err)
{
    const fetch_record *f = &r->entry.record;
    url u;
    bool has_file = fetch_keeps_body(f) && is_mirrored(f) && query_takes_fetch(x->query, f);
    if ((!has_file && !f->location.len) || f->failure || !url_view(f->url, &u) ||
        span_begins(u.route, POST_ROUTE) || look_up(x, f->url, NULL))
        return true;
    buf wish = {0}, path = {0}, value = {0};
    file_name_for(&(document){u, .media_type = f->media_type}, NAME_BY_TYPE, &wish);
    bool ok = !has_file || folder_claim(x, r, buf_span(&wish), &path, err);
    span fragment = redirect_fragment(f);
    if (has_file)
        buf_printf(&value, "%c%.*s", HAS_FILE, SPAN_ARG(buf_span(&path)));
    else
        buf_printf(&value, "%c%.*s\n%.*s", REDIRECTS, SPAN_ARG(f->location), SPAN_ARG(fragment));
    url_key key = url_key_of(&u);
    scratch_add(x->scratch, KIND_MIRRORED, url_key_span(&key), buf_span(&value));
    buf_free(&wish);
    buf_free(&path);
    buf_free(&value);
    return ok;
}

static void add_relative_path(span from, span to, buf *out)
{
    size_t shared = 0;
    for (size_t i = 0; i < MIN(from.len, to.len) && from.ptr[i] == to.ptr[i]; i++)
        shared = from.ptr[i] == '/' ? i + 1 : shared;
    for (size_t i = shared; i < from.len; i++)
        buf_add_text(out, from.ptr[i] == '/' ? "../" : "");
    for (size_t i = shared; i < to.len; i++) {
        if (is_alnum(to.ptr[i]) || strchr("/-._~@=+", to.ptr[i]))
            buf_add_char(out, to.ptr[i]);
        else
            buf_add_percent(out, (unsigned char)to.ptr[i]);
    }
}

static bool add_local_link(void *context, span url_text, span *fragment, buf *out)
{
    linker *l = context;
    span value;
    buf_set(&l->target, url_text);
    l->fragment.len = 0;
    for (int hops = 0; hops <= MOST_REDIRECTS && look_up(l->context, buf_span(&l->target), &value); hops++) {
        if (value.ptr[0] == HAS_FILE) {
            add_relative_path(l->path, span_after(value, 1), out);
            *fragment = l->fragment.len ? buf_span(&l->fragment) : *fragment;
            return true;
        }
        value = span_after(value, 1);
        buf_set(&l->target, span_cut(&value, '\n'));
        if (value.len)
            buf_set(&l->fragment, value);
    }
    return false;
}

static bool write_file(export_context *x, const row *r, error *err)
{
    span value;
    if (r->entry.is_withdrawn)
        return folder_write(x, r, err);
    if (!fetch_keeps_body(&r->entry.record) || !look_up(x, r->entry.record.url, &value) ||
        value.ptr[0] != HAS_FILE)
        return true;
    buf path = {0}, text = {0};
    buf_add(&path, span_after(value, 1));
    linker l = {x, buf_span(&path)};
    bool is_relinked = !r->large && relink(&r->document, &(link_namer){add_local_link, &l}, &text);
    bool ok = folder_put(x, r, buf_span(&path), is_relinked ? buf_span(&text) : buf_span(&r->body), err);
    buf_free(&l.target);
    buf_free(&l.fragment);
    buf_free(&path);
    buf_free(&text);
    return ok;
}

static bool open_mirror(export_context *x, error *err)
{
    return folder_open(x, "mirror", err);
}

const format MIRROR_FORMAT = {"mirror",
                              "",
                              .needs = NEED_BODY | NEED_ANY_SIZE,
                              .takes_duplicates = true,
                              .takes_assets = true,
                              .writes_folder = true,
                              .has_file = is_mirrored,
                              .open = open_mirror,
                              .preview = preview,
                              .write = write_file,
                              .close = folder_close};
