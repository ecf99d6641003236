/* A folder with one file for each URL: its body as it was served, or its Markdown with front matter. */
#include "export/format.h"

#include "base/file.h"
#include "export/kinds.h"
#include "export/manifest.h"
#include "parser/content_types.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unicode/utf8.h>
#include <unistd.h>

#define MOST_NAME_BYTES 120
#define MOST_FOLDER_BYTES 900

static void add_mark(buf *out, span of)
{
    buf_printf(out, "~%08x", (unsigned)(hash_of(of, 0) & UINT32_MAX));
}

/* Keeps letters of any script. Escapes what a shell, a terminal or Windows would trip on, and a
 * first dot or dash, so that no name is "..", hidden, or an option. */
static void add_name(buf *out, span escaped)
{
    buf plain = {0};
    buf_add_percent_decoded(&plain, escaped);
    span name = is_utf8(buf_span(&plain)) ? buf_span(&plain) : escaped;
    size_t start = out->len, i = 0;
    for (bool is_control = false;
         i < name.len && (out->len - start < MOST_NAME_BYTES || (name.ptr[i] & 0xc0) == 0x80); i++) {
        unsigned char c = (unsigned char)name.ptr[i];
        if (c < 0x80 || c >= 0xc0) /* These two first bytes cover C1 controls and the direction marks. */
            is_control = (c == 0xc2 && (unsigned char)name.ptr[i + 1] < 0xa0) ||
                         (c == 0xe2 && (unsigned char)name.ptr[i + 1] < 0x82);
        if (c >= 0x80 ? !is_control : is_alnum((char)c) || (c && strchr(i ? "-._+,=@" : "_+@", c)))
            buf_add_char(out, (char)c);
        else
            buf_add_percent(out, c);
    }
    if (i < name.len)
        add_mark(out, escaped);
    if (!name.len)
        buf_add_char(out, '_');
    buf_free(&plain);
}

static const char *ending_for(const row *r, span name)
{
    span ending = span_has(name, '.') ? span_after_last(name, '.') : SPAN("");
    if (document_is_html(&r->document))
        return span_among(ending, "html htm xhtml") ? "" : ".html";
    static const char *const known[][2] = {{"text/plain", ".txt"},
                                           {"application/pdf", ".pdf"},
                                           {"application/json", ".json"},
                                           {"text/css", ".css"},
                                           {"text/xml application/xml", ".xml"}};
    for (size_t i = 0; !ending.len && i < COUNT_OF(known); i++)
        if (span_among(r->document.media_type, known[i][0]))
            return known[i][1];
    return "";
}

/* Puts the file's path in r->note. */
static void choose_path(row *r, bool is_markdown)
{
    const url *u = &r->document.url;
    buf *path = &r->note;
    add_name(path, u->host);
    if (u->port != (u->https ? 443 : 80))
        buf_printf(path, "_%u", u->port);
    span name = span_after_last(u->path, '/'),
         folders = span_after(span_first(u->path, u->path.len - name.len), 1);
    while (folders.len && path->len < MOST_FOLDER_BYTES) {
        buf_add_char(path, '/');
        add_name(path, span_cut(&folders, '/'));
    }
    buf_add_char(path, '/');
    if (is_markdown && span_has(name, '.') && span_among(span_after_last(name, '.'), "html htm xhtml md"))
        name.len -= span_after_last(name, '.').len + 1;
    add_name(path, name.len ? name : SPAN("index"));
    if (u->query.len > 1) {
        buf_add_char(path, '@');
        add_name(path, span_first(span_after(u->query, 1), MOST_NAME_BYTES / 8));
    }
    if (u->route.len) {
        buf_add_char(path, '@');
        add_name(path, span_after(u->route, 1 + span_begins(u->route, "#/")));
    }
    if (folders.len || u->query.len > MOST_NAME_BYTES / 8 + 1)
        add_mark(path, u->text);
    buf_add_text(path,
                 is_markdown ? ".md" : ending_for(r, u->query.len > 1 || u->route.len ? SPAN("") : name));
}

static void render_file(const export_context *x, coder *c, row *r)
{
    (void)x, (void)c;
    if (fetch_keeps_body(&r->entry.record) && (status_is_success(r->entry.record.status) || r->body.len)) {
        choose_path(r, false);
        buf_swap(&r->output, &r->body);
    }
}

/* JSON is YAML, once the characters that YAML forbids or takes for line ends are escaped too. So a value
 * from a page cannot break out of its line. */
static void write_yaml(const json_t *value, buf *out)
{
    buf json = {0};
    json_write(value, &json);
    for (size_t at = 0; at < json.len;) {
        UChar32 c;
        U8_NEXT_UNSAFE(json.ptr, at, c);
        if ((c >= 0x7f && c <= 0x9f) || c == 0x2028 || c == 0x2029 || c == 0xfffe || c == 0xffff)
            buf_printf(out, "\\u%04X", (unsigned)c);
        else
            buf_add_code_point(out, (uint32_t)c);
    }
    buf_free(&json);
}

static void render_markdown(const export_context *x, coder *c, row *r)
{
    (void)c;
    if (!fetch_keeps_body(&r->entry.record) || !content_type_of(&r->document)->text)
        return;
    choose_path(r, true);
    buf_add_text(&r->output, "---\n");
    for (size_t i = 0; i < x->fields.count; i++) {
        json_t *value = field_value(&x->fields, i, r);
        if (!json_is_null(value) && !(json_is_array(value) && !json_array_size(value))) {
            buf_printf(&r->output, "%s: ", x->fields.items[i]->name);
            write_yaml(value, &r->output);
            buf_add_char(&r->output, '\n');
        }
        json_decref(value);
    }
    if (r->extraction.problem.len)
        buf_printf(&r->output, "text_error: \"%.*s\"\n", SPAN_ARG(buf_span(&r->extraction.problem)));
    buf_add_text(&r->output, "---\n\n");
    buf_add(&r->output, buf_span(&r->extraction.parts[PART_MARKDOWN]));
    buf_add_char(&r->output, '\n');
}

static bool open_tree(export_context *x, error *err)
{
    struct stat info;
    const char *folder = x->query->output;
    if (!file_make_folders(folder, 0777) || stat(folder, &info) != 0)
        return FAIL(err, "cannot make the folder %s: %s", folder, strerror(errno));
    if (!S_ISDIR(info.st_mode))
        return FAIL(err, "%s is a file, and this format writes a folder", folder);
    x->state = manifest_open(folder, x->fields.count ? "markdown" : "files", x->scratch, err);
    return x->state;
}

/* Names are compared without case, since the folder may be copied to a disk that does so. A name
 * that an earlier export left as the other kind is taken too. */
static bool is_taken_as(export_context *x, buf *path, char kind, bool claims)
{
    buf lower = {0};
    buf_add_lower(&lower, buf_span(path));
    bool taken = claims ? !scratch_add(x->scratch, kind, buf_span(&lower), SPAN(""))
                        : scratch_get(x->scratch, kind, buf_span(&lower), NULL);
    buf_free(&lower);
    return taken;
}

static bool is_on_disk_as_other(buf *path, bool wants_folder)
{
    struct stat info;
    return lstat(buf_text(path), &info) == 0 &&
           !(wants_folder ? S_ISDIR(info.st_mode) : S_ISREG(info.st_mode));
}

/* /a beside /a/b: whichever comes second gets a mark. */
static bool make_folders(export_context *x, span folders, buf *path)
{
    while (folders.len) {
        buf_add_char(path, '/');
        buf_add(path, span_cut(&folders, '/'));
        if (scratch_get(x->scratch, KIND_MADE_FOLDER, buf_span(path), NULL))
            continue;
        while (is_taken_as(x, path, KIND_FILE, false) || is_on_disk_as_other(path, true))
            buf_add_char(path, '~');
        is_taken_as(x, path, KIND_FOLDER, true);
        scratch_add(x->scratch, KIND_MADE_FOLDER, buf_span(path), SPAN(""));
        if (mkdir(buf_text(path), 0777) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

static span within_folder(const export_context *x, const buf *path)
{
    return span_after(buf_span(path), strlen(x->query->output) + 1);
}

/* One that is not listed is the user's, unless it is plainly this page's: the same bytes, or the same URL on
 * top. */
static bool is_users_file(buf *path, const row *r)
{
    buf found = {0};
    span ours = buf_span(&r->output);
    bool is_note = span_begins(ours, "---\nurl: ");
    ours = is_note ? span_first(ours, strlen("---\n") + span_index(span_after(ours, strlen("---\n")), '\n'))
                   : ours;
    bool exists = access(buf_text(path), F_OK) == 0,
         is_same = exists && file_read_path(path->ptr, ours.len + !is_note, &found) &&
                   span_equal(buf_span(&found), ours);
    buf_free(&found);
    return exists && !is_same;
}

static bool claim_name(export_context *x, buf *path, const row *r)
{
    if (is_taken_as(x, path, KIND_FOLDER, false) || is_on_disk_as_other(path, false))
        return false;
    span owner = manifest_owner(x->state, within_folder(x, path));
    bool is_own = span_equal(owner, r->entry.record.url);
    if (!is_own && (owner.len || is_users_file(path, r)))
        return false;
    return !is_taken_as(x, path, KIND_FILE, true) || !x->query->all_versions;
}

static bool write_file(export_context *x, const row *r, error *err)
{
    span url_text = r->entry.record.url;
    if (r->entry.is_withdrawn)
        return x->query->all_versions || manifest_remove_files(x->state, url_text, SPAN(""), err);
    if (!r->note.len)
        return true;
    span name = span_after_last(buf_span(&r->note), '/'),
         ending = span_has(name, '.') ? span_after_last(name, '.') : SPAN("");
    buf path = {0};
    buf_add_text(&path, x->query->output);
    bool ok = make_folders(x, span_first(buf_span(&r->note), r->note.len - name.len), &path) ||
              FAIL(err, "cannot make the folder %s: %s", buf_text(&path), strerror(errno));
    buf_printf(&path, "/%.*s", SPAN_ARG(name));
    size_t stem = path.len - (ending.len ? ending.len + 1 : 0);
    for (uint64_t tries = 0; ok && !claim_name(x, &path, r); tries++) {
        path.len = stem;
        add_mark(&path, url_text);
        if (tries) /* Another version of the same URL. */
            buf_printf(&path, "-%llu", (unsigned long long)(r->entry.cursor + tries - 1));
        buf_printf(&path, "%s%.*s", ending.len ? "." : "", SPAN_ARG(ending));
    }
    output out;
    ok = ok && manifest_add(x->state, within_folder(x, &path), url_text, err) &&
         output_open(&out, buf_text(&path), err) &&
         output_close(&out, output_write(&out, buf_span(&r->output), err), false, err) &&
         (x->query->all_versions || manifest_remove_files(x->state, url_text, within_folder(x, &path), err));
    buf_free(&path);
    return ok;
}

static bool close_tree(export_context *x, bool keep, error *err)
{
    error later;
    return manifest_close(x->state, keep ? err : &later) && keep;
}

const format FILES_FORMAT = {"files",
                             "",
                             .needs = NEED_BODY,
                             .takes_duplicates = true,
                             .writes_folder = true,
                             .render = render_file,
                             .open = open_tree,
                             .write = write_file,
                             .close = close_tree};
const format MARKDOWN_FORMAT = {"markdown",
                                "",
                                FROM_FETCHES,
                                "url,title,description,language,fetched_at,wishes",
                                NEED_MARKDOWN,
                                .writes_folder = true,
                                .render = render_markdown,
                                .open = open_tree,
                                .write = write_file,
                                .close = close_tree};
