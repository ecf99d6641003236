#include "cli/folder_seeds.h"

#include "settings/settings.h"
#include "url/url.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

static json_t *url_of_file(size_t number, span path)
{
    buf text = {0};
    buf_printf(&text, "http://" FOLDER_SITE, number);
    path.len -= span_ends(path, "/index.html") ? strlen("index.html") : 0;
    for (size_t i = 0; i < path.len; i++) {
        unsigned char c = (unsigned char)path.ptr[i];
        if (c <= ' ' || c >= 0x7f || strchr("%?#\\", c))
            buf_add_percent(&text, c);
        else
            buf_add_char(&text, (char)c);
    }
    json_t *value = json_text(buf_span(&text));
    buf_free(&text);
    return value;
}

static bool is_html_name(span name)
{
    return span_has(name, '.') && span_among(span_after_last(name, '.'), "html htm xhtml");
}

static bool add_pages(char *folder, size_t number, json_t *seeds, error *err)
{
    size_t before = json_array_size(seeds);
    FTS *walk = fts_open((char *[]){folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    bool ok = walk || FAIL(err, "cannot read %s: %s", folder, strerror(errno));
    for (FTSENT *entry; ok && (entry = fts_read(walk));) {
        span name = span_of(entry->fts_name);
        if (entry->fts_level && (span_begins(name, ".") || span_is(name, "node_modules")))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            ok = FAIL(err, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_F && is_html_name(name))
            json_array_append_new(seeds, url_of_file(number, span_of(entry->fts_path + strlen(folder) -
                                                                     span_ends(span_of(folder), "/"))));
    }
    if (walk)
        fts_close(walk);
    return ok && (json_array_size(seeds) > before || FAIL(err, "%s holds no HTML file", folder));
}

json_t *seeds_with_folders(invocation *call, error *err)
{
    json_t *seeds = json_array(), *folders = json_array();
    json_put(call->settings, "folder", folders);
    struct stat info;
    for (char **argument = call->arguments; argument < call->arguments + call->count; argument++) {
        bool is_folder = stat(*argument, &info) == 0 && S_ISDIR(info.st_mode);
        json_array_append_new(is_folder ? folders : seeds, json_string_nocheck(*argument));
        bool is_page = !is_folder && access(*argument, F_OK) == 0 && is_html_name(span_of(*argument));
        if (is_page)
            error_set(err, "%s is one page. Give the folder of its site", *argument);
        if (is_page || (is_folder && !add_pages(*argument, json_array_size(folders), seeds, err))) {
            json_decref(seeds);
            return NULL;
        }
    }
    return seeds;
}

static void name_folder(json_t *text, const json_t *folders)
{
    url u;
    span folder = url_view(json_span(text), &u) ? span_of(folder_of_site(folders, u.host)) : SPAN("");
    if (!folder.len)
        return;
    buf path = {0};
    buf_add(&path, span_first(folder, folder.len - span_ends(folder, "/")));
    buf_add_percent_decoded(&path, u.target);
    json_t *clean = json_text(buf_span(&path));
    json_string_setn(text, json_span(clean).ptr, json_span(clean).len);
    json_decref(clean);
    buf_free(&path);
}

/* NOLINTNEXTLINE(misc-no-recursion): a report is a few levels deep. */
void name_folders(json_t *value, const json_t *folders)
{
    const char *name;
    size_t i;
    json_t *inner;
    json_object_foreach (value, name, inner)
        name_folders(inner, folders);
    json_array_foreach (value, i, inner)
        name_folders(inner, folders);
    name_folder(value, folders);
}
