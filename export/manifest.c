#include "export/manifest.h"

#include "base/file.h"
#include "export/kinds.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each line is a path, a tab and a URL. A later line for a path overrules, and one with no URL frees it. */
struct manifest {
    scratch *map;
    char *folder, *name;
    FILE *lines;
    bool has_dead_lines;
    buf key, paths;
};

/* Without case, since the folder may be on a disk that has none. */
static span key_of(manifest *m, span path)
{
    m->key.len = 0;
    buf_add_lower(&m->key, path);
    return buf_span(&m->key);
}

span manifest_owner(manifest *m, span path)
{
    span owner;
    return scratch_get(m->map, KIND_OWNER, key_of(m, path), &owner) ? owner : SPAN("");
}

static void remember(manifest *m, span path, span url_text)
{
    span earlier;
    m->has_dead_lines |= manifest_owner(m, path).len > 0;
    scratch_set(m->map, KIND_OWNER, key_of(m, path), url_text);
    if (!url_text.len)
        return;
    buf_set(&m->key, scratch_get(m->map, KIND_PATHS, url_text, &earlier) ? earlier : SPAN(""));
    buf_printf(&m->key, "%.*s\n", SPAN_ARG(path));
    scratch_set(m->map, KIND_PATHS, url_text, buf_span(&m->key));
}

/* False at the end. A line that a kill has cut short has no path. */
static bool read_line(manifest *m, buf *line, span *path, span *url_text)
{
    ssize_t len = getline(&line->ptr, &line->cap, m->lines);
    line->len = (size_t)MAX(len, 0);
    *url_text = span_ends(buf_span(line), "\n") ? buf_span(line) : SPAN("");
    *path = span_cut(url_text, '\t');
    *url_text = span_trim(*url_text);
    return len > 0;
}

static void free_manifest(manifest *m)
{
    if (m->lines)
        fclose(m->lines);
    free(m->folder);
    free(m->name);
    buf_free(&m->key);
    buf_free(&m->paths);
    free(m);
}

manifest *manifest_open(const char *folder, const char *format, scratch *map, error *err)
{
    manifest *m = mem_zeroed(sizeof *m);
    *m = (manifest){map, realpath(folder, NULL)};
    buf_printf(&m->key, ".tiptoe-%s", format);
    m->name = file_join(folder, buf_text(&m->key));
    int fd = m->folder ? open(m->name, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666) : -1;
    m->lines = fd < 0 ? NULL : fdopen(fd, "a+");
    if (!m->lines || (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        fseek(m->lines, 0, SEEK_SET) != 0) {
        error_set(err, "cannot open %s: %s", m->name,
                  errno == EWOULDBLOCK ? "another export is writing there" : strerror(errno));
        free_manifest(m);
        return NULL;
    }
    buf line = {0};
    bool is_whole = true;
    for (span path, url_text; read_line(m, &line, &path, &url_text); is_whole = path.len)
        remember(m, path, url_text);
    if (!is_whole)
        file_write(fd, SPAN("\n"));
    buf_free(&line);
    return m;
}

bool manifest_add(manifest *m, span path, span url_text, error *err)
{
    if (span_equal(manifest_owner(m, path), url_text))
        return true;
    remember(m, path, url_text);
    m->key.len = 0;
    buf_printf(&m->key, "%.*s\t%.*s\n", SPAN_ARG(path), SPAN_ARG(url_text));
    return file_write(fileno(m->lines), buf_span(&m->key)) ||
           FAIL(err, "cannot write %s: %s", m->name, strerror(errno));
}

/* Only a plain file that no link and no ".." leads to. */
static bool remove_file(const manifest *m, span path, error *err)
{
    buf full = {0};
    struct stat info;
    buf_printf(&full, "%s/%.*s", m->folder, SPAN_ARG(path));
    char *real = realpath(buf_text(&full), NULL);
    bool is_ours = real && strcmp(real, full.ptr) == 0 && stat(real, &info) == 0 && S_ISREG(info.st_mode);
    bool ok = !is_ours || unlink(real) == 0 || FAIL(err, "cannot remove %s: %s", real, strerror(errno));
    free(real);
    buf_free(&full);
    return ok;
}

bool manifest_remove_files(manifest *m, span url_text, span spared, error *err)
{
    span paths;
    buf_set(&m->paths, scratch_get(m->map, KIND_PATHS, url_text, &paths) ? paths : SPAN(""));
    bool ok = true;
    for (paths = buf_span(&m->paths); ok && paths.len;) {
        span path = span_cut(&paths, '\n');
        if (!span_equal(path, spared) && span_equal(manifest_owner(m, path), url_text))
            ok = remove_file(m, path, err) && manifest_add(m, path, SPAN(""), err);
    }
    return ok;
}

static bool drop_dead_lines(manifest *m, error *err)
{
    output out;
    buf line = {0};
    if (!output_open(&out, m->name, err))
        return false;
    bool ok = fseek(m->lines, 0, SEEK_SET) == 0 || FAIL(err, "cannot read %s: %s", m->name, strerror(errno));
    for (span path, url_text; ok && read_line(m, &line, &path, &url_text);) {
        if (!url_text.len || !span_equal(manifest_owner(m, path), url_text))
            continue;
        ok = output_write(&out, buf_span(&line), err);
        scratch_set(m->map, KIND_OWNER, key_of(m, path), SPAN(""));
    }
    buf_free(&line);
    return output_close(&out, ok && scratch_check(m->map, err), true, err);
}

bool manifest_close(manifest *m, error *err)
{
    bool ok = !m || !m->has_dead_lines || drop_dead_lines(m, err);
    if (m)
        free_manifest(m);
    return ok;
}
