#include "base/file.h"

#include "base/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define FRAME_HEAD 4

bool file_write(int fd, span bytes)
{
    while (bytes.len) {
        ssize_t written = write(fd, bytes.ptr, bytes.len);
        if (written < 0 && errno != EINTR)
            return false;
        bytes = span_after(bytes, (size_t)MAX(written, 0));
    }
    return true;
}

bool file_read(int fd, size_t most, buf *out)
{
    while (most) {
        size_t step = MIN(most, MAX(out->len, 64 * KIB));
        ssize_t got = read(fd, buf_room(out, step), step);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return false;
        out->len += (size_t)MAX(got, 0);
        most -= (size_t)MAX(got, 0);
    }
    return true;
}

static bool close_keeping_errno(int fd, bool result)
{
    int cause = errno;
    close(fd);
    errno = cause;
    return result;
}

bool file_read_path(const char *path, size_t most, buf *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && close_keeping_errno(fd, file_read(fd, most, out));
}

bool file_write_frame(int fd, span bytes)
{
    char head[FRAME_HEAD];
    wire_set_fixed(head, bytes.len, FRAME_HEAD);
    /* One call, so that the reader of a pipe is woken once. */
    struct iovec parts[] = {{head, FRAME_HEAD}, {(void *)bytes.ptr, bytes.len}};
    ssize_t result = writev(fd, parts, 2);
    if (result < 0 && errno != EINTR)
        return false;
    size_t written = (size_t)MAX(result, 0);
    return file_write(fd, span_after((span){head, FRAME_HEAD}, written)) &&
           file_write(fd, span_after(bytes, written - MIN(written, FRAME_HEAD)));
}

static bool read_exactly(int fd, size_t len, buf *out, int errno_if_empty)
{
    out->len = 0;
    if (!file_read(fd, len, out))
        return false;
    errno = out->len ? EIO : errno_if_empty;
    return out->len == len;
}

bool file_read_frame(int fd, buf *out)
{
    return read_exactly(fd, FRAME_HEAD, out, 0) &&
           read_exactly(fd, wire_fixed_at(buf_span(out), 0, FRAME_HEAD), out, EIO);
}

const char *temporary_files_folder(void)
{
    return getenv("TMPDIR") ? getenv("TMPDIR") : "/var/tmp";
}

int file_temporary(const char *folder)
{
    char *path = file_join(folder, ".temporary-XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd;
}

bool file_make_folders(const char *path, unsigned mode)
{
    char *copy = span_copy(span_of(path));
    for (char *slash = strchr(copy, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(copy, 0777); /* If it matters that this failed, the last one fails too. */
        *slash = '/';
    }
    free(copy);
    return mkdir(path, mode) == 0 || errno == EEXIST;
}

bool file_sync_folder(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && close_keeping_errno(fd, fsync(fd) == 0);
}

char *file_join(const char *folder, const char *name)
{
    buf path = {0};
    buf_printf(&path, "%s/%s", folder, name);
    buf_text(&path);
    return path.ptr;
}

void file_give_to_owner(const char *folder, const char *name)
{
    struct stat owner, own;
    int fd = geteuid() == 0 ? open(folder, O_PATH | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    /* A link may lead to a file that is not the owner's to have. */
    int file = openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fstat(fd, &owner) == 0 && fstat(file, &own) == 0 && owner.st_uid && !own.st_uid &&
        (S_ISDIR(own.st_mode) || own.st_nlink == 1))
        (void)!fchownat(file, "", owner.st_uid, owner.st_gid, AT_EMPTY_PATH);
    if (file >= 0)
        close(file);
    close(fd);
}
