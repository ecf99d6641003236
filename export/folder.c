#include "export/folder.h"

#include "base/file.h"
#include "export/file_names.h"
#include "export/kinds.h"
#include "export/large.h"
#include "export/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool folder_open(export_context *x, const char *format_name, error *err)
{
    struct stat info;
    const char *folder = x->query->output;
    if (!file_make_folders(folder, 0777) || stat(folder, &info) != 0)
        return FAIL(err, "cannot make the folder %s: %s", folder, strerror(errno));
    if (!S_ISDIR(info.st_mode))
        return FAIL(err, "%s is a file, and this format writes a folder", folder);
    x->state = manifest_open(folder, format_name, x->scratch, err);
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
         is_same = exists && ours.len && file_read_path(path->ptr, ours.len + !is_note, &found) &&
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

bool folder_claim(export_context *x, const row *r, span wish, buf *within, error *err)
{
    span name = span_after_last(wish, '/'),
         ending = span_has(name, '.') ? span_after_last(name, '.') : SPAN("");
    buf path = {0};
    buf_add_text(&path, x->query->output);
    bool ok = make_folders(x, span_first(wish, wish.len - name.len), &path) ||
              FAIL(err, "cannot make the folder %s: %s", buf_text(&path), strerror(errno));
    buf_printf(&path, "/%.*s", SPAN_ARG(name));
    size_t stem = path.len - (ending.len ? ending.len + 1 : 0);
    for (uint64_t tries = 0; ok && !claim_name(x, &path, r); tries++) {
        path.len = stem;
        file_name_add_mark(&path, r->entry.record.url);
        if (tries) /* Another version of the same URL. */
            buf_printf(&path, "-%llu", (unsigned long long)(r->entry.cursor + tries - 1));
        buf_printf(&path, "%s%.*s", ending.len ? "." : "", SPAN_ARG(ending));
    }
    buf_set(within, within_folder(x, &path));
    buf_free(&path);
    return ok && manifest_add(x->state, buf_span(within), r->entry.record.url, err);
}

bool folder_put(export_context *x, const row *r, span within, span bytes, error *err)
{
    output out;
    buf path = {0};
    buf_printf(&path, "%s/%.*s", x->query->output, SPAN_ARG(within));
    bool ok =
        output_open(&out, buf_text(&path), err) &&
        output_close(&out,
                     r->large ? large_body_pass(r, (byte_sink){output_take, &(output_sink){&out, err}}, err)
                              : output_write(&out, bytes, err),
                     false, err) &&
        (x->query->all_versions || manifest_remove_files(x->state, r->entry.record.url, within, err));
    buf_free(&path);
    return ok;
}

bool folder_write(export_context *x, const row *r, error *err)
{
    if (r->entry.is_withdrawn)
        return x->query->all_versions || manifest_remove_files(x->state, r->entry.record.url, SPAN(""), err);
    buf path = {0};
    bool ok = !r->note.len || (folder_claim(x, r, buf_span(&r->note), &path, err) &&
                               folder_put(x, r, buf_span(&path), buf_span(&r->output), err));
    buf_free(&path);
    return ok;
}

bool folder_close(export_context *x, bool keep, error *err)
{
    error later;
    return manifest_close(x->state, keep ? err : &later) && keep;
}
