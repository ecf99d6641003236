#include "export/output.h"

#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define PENDING_BYTES (64 * KIB)

static bool fail_to_write(output *out, error *err)
{
    out->reader_is_gone = errno == EPIPE;
    return FAIL(err, "cannot write %s: %s",
                out->path        ? out->path
                : out->is_direct ? "to stdout"
                                 : "a temporary file",
                strerror(errno));
}

static char *name_beside(const char *path)
{
    char *copy = span_copy(span_of(path));
    buf name = {0};
    buf_printf(&name, "%s/.partial-%016llx", dirname(copy), (unsigned long long)random_number());
    free(copy);
    return (char *)buf_text(&name);
}

/* With O_TMPFILE, not even a kill leaves a part of a file behind. */
static void open_unseen(output *out)
{
    char *copy = span_copy(span_of(out->path));
    out->fd = open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    free(copy);
    if (out->fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
        return;
    out->temporary = name_beside(out->path);
    out->fd = open(out->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

/* The file behind it is the shell's, and must not be replaced. */
static bool names_descriptor(span path)
{
    return span_among(path, "/dev/stdout /dev/stderr") || span_begins(path, "/dev/fd/") ||
           span_begins(path, "/proc/self/fd/");
}

bool output_open(output *out, const char *path, error *err)
{
    *out = (output){.fd = STDOUT_FILENO, .is_direct = true};
    if (path && strcmp(path, "-") != 0) {
        struct stat info;
        bool exists = stat(path, &info) == 0;
        out->is_direct = exists && (!S_ISREG(info.st_mode) || names_descriptor(span_of(path)));
        char *real = exists && !out->is_direct ? realpath(path, NULL) : NULL; /* A link is written through. */
        out->path = real ? real : span_copy(span_of(path));
        if (out->is_direct)
            out->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        else
            open_unseen(out);
    }
    if (out->fd < 0)
        return fail_to_write(out, err) || output_close(out, false, false, err);
    out->is_terminal = out->is_direct && isatty(out->fd);
    return true;
}

bool output_open_nameless(output *out, const char *folder, error *err)
{
    *out = (output){.digest = sha256_begin()};
    out->fd = file_temporary(folder);
    return out->fd >= 0 || FAIL(err, "cannot write in %s: %s", folder, strerror(errno));
}

bool output_flush(output *out, error *err)
{
    bool ok = file_write(out->fd, buf_span(&out->pending)) || fail_to_write(out, err);
    buf_reset(&out->pending);
    return ok;
}

bool output_write(output *out, span bytes, error *err)
{
    out->size += bytes.len;
    if (out->digest)
        sha256_add(out->digest, bytes);
    if (out->is_terminal)
        terminal_escape_lines(&out->pending, bytes);
    else if (bytes.len >= PENDING_BYTES)
        return output_flush(out, err) && (file_write(out->fd, bytes) || fail_to_write(out, err));
    else
        buf_add(&out->pending, bytes);
    return out->pending.len < PENDING_BYTES || output_flush(out, err);
}

bool output_take(void *sink, span bytes)
{
    const output_sink *to = sink;
    return output_write(to->out, bytes, to->err);
}

bool output_write_sorted(output *out, sorter *records, error *err)
{
    for (span record; sorter_next(records, &record);)
        if (!output_write(out, record, err))
            return false;
    return sorter_check(records, err);
}

static bool give_name(output *out)
{
    if (!out->temporary) {
        char unseen[40];
        snprintf(unseen, sizeof unseen, "/proc/self/fd/%d", out->fd);
        if (linkat(AT_FDCWD, unseen, AT_FDCWD, out->path, AT_SYMLINK_FOLLOW) == 0)
            return true;
        out->temporary = name_beside(out->path); /* Only a rename can replace a file in one step. */
        if (linkat(AT_FDCWD, unseen, AT_FDCWD, out->temporary, AT_SYMLINK_FOLLOW) != 0)
            return false;
    }
    return rename(out->temporary, out->path) == 0;
}

bool output_close(output *out, bool keep, bool sync, error *err)
{
    keep = keep && output_flush(out, err);
    if (keep && out->path && !out->is_direct)
        keep = ((!sync || fsync(out->fd) == 0) && give_name(out)) || fail_to_write(out, err);
    if (!keep && out->temporary)
        unlink(out->temporary);
    if (out->fd > STDERR_FILENO)
        close(out->fd);
    sha256_free(out->digest);
    free(out->path);
    free(out->temporary);
    buf_free(&out->pending);
    *out = (output){.fd = -1, .reader_is_gone = out->reader_is_gone};
    return keep;
}

bool output_to_stdout(span bytes, error *err)
{
    output out = {.fd = STDOUT_FILENO, .is_direct = true};
    return file_write(out.fd, bytes) || fail_to_write(&out, err) || out.reader_is_gone;
}
