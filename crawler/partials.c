#include "crawler/partials.h"

#include "base/coding.h"
#include "base/file.h"
#include "base/headers.h"
#include "base/spool.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

/* Less is not worth keeping, and does not count as headway. */
#define LEAST_HEADWAY (128 * KIB)
#define LONGEST_KEPT (7 * DAY)
#define MOST_HEAD_BYTES MIB

struct partials {
    char *crawl_folder, *folder;
    atomic_bool has_any;
};

/* NAME holds the bytes. NAME.head holds how many of them are synced, and then the first reply's headers. */
typedef struct {
    buf path, head_path, head;
    uint64_t length;
    span headers;
} partial;

partials *partials_open(const char *crawl_folder)
{
    partials *p = mem_zeroed(sizeof *p);
    p->crawl_folder = span_copy(span_of(crawl_folder));
    p->folder = file_join(crawl_folder, PARTIALS_FOLDER);
    DIR *folder = opendir(p->folder);
    struct stat info;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (fstatat(dirfd(folder), entry->d_name, &info, 0) == 0 && S_ISREG(info.st_mode) &&
            (info.st_mtime * SECOND > clock_wall() - LONGEST_KEPT ||
             unlinkat(dirfd(folder), entry->d_name, 0) != 0))
            p->has_any = true;
    if (folder)
        closedir(folder);
    return p;
}

void partials_close(partials *p)
{
    if (p) {
        rmdir(p->folder);
        free(p->crawl_folder);
        free(p->folder);
    }
    free(p);
}

static partial find(const partials *p, const job *j)
{
    partial found = {0};
    struct stat info;
    sha256 name = sha256_of(j->url.text);
    buf_printf(&found.path, "%s/", p->folder);
    buf_add_hex(&found.path, span_first(sha256_span(&name), 16));
    buf_printf(&found.head_path, "%s.head", buf_text(&found.path));
    file_read_path(buf_text(&found.head_path), MOST_HEAD_BYTES, &found.head);
    wire in = {buf_span(&found.head), false};
    uint64_t length = wire_get(&in);
    found.headers = wire_get_span(&in);
    found.length =
        !in.bad && stat(found.path.ptr, &info) == 0 && (uint64_t)info.st_size >= length ? length : 0;
    return found;
}

static void let_go(partial *kept)
{
    buf_free(&kept->path);
    buf_free(&kept->head_path);
    buf_free(&kept->head);
}

static void discard(partial *kept)
{
    unlink(kept->head_path.ptr);
    unlink(kept->path.ptr);
    kept->length = 0;
}

/* Only what promises the very same bytes will do. A date does not, for a body that is compressed on the way
 * or that has just changed. */
static span validator_of(span headers)
{
    span tag = headers_get(headers, "etag"), date = headers_get(headers, "last-modified");
    if (span_is(headers_get(headers, "accept-ranges"), "none"))
        return SPAN("");
    span chosen = span_begins(tag, "\"") ? tag
                  : tag.len || coding_applies(headers_get(headers, "content-encoding")) ||
                          span_equal(date, headers_get(headers, "date"))
                      ? SPAN("")
                      : date;
    return span_has(chosen, '\r') || span_has(chosen, '\0') ? SPAN("") : chosen;
}

void partials_prepare(partials *p, job *j)
{
    if (!p->has_any || j->kind != JOB_PAGE)
        return;
    partial kept = find(p, j);
    if (kept.length)
        buf_printf(&j->range, "Range: bytes=%llu-\r\nIf-Range: %.*s\r\n", (unsigned long long)kept.length,
                   SPAN_ARG(validator_of(kept.headers)));
    let_go(&kept);
}

/* One that was taken back has no status. */
static bool began_with(const fetch_reply *reply, const char *status)
{
    span line = buf_span(&reply->headers);
    span_word(&line);
    return span_is(span_word(&line), status);
}

static bool broke_off(const fetch_reply *reply)
{
    return reply->failure == FAILURE_BROKEN || reply->failure == FAILURE_TIMEOUT ||
           reply->failure == FAILURE_WITHDRAWN;
}

static bool is_worth_keeping(const fetch_reply *reply)
{
    return broke_off(reply) && reply_body(reply).len >= LEAST_HEADWAY && began_with(reply, "200") &&
           validator_of(buf_span(&reply->headers)).len;
}

bool partials_are_concerned(const job *j, const fetch_reply *reply)
{
    return j->range.len || (j->kind == JOB_PAGE && is_worth_keeping(reply));
}

static bool write_synced(const char *path, uint64_t from, span bytes)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && ftruncate(fd, (off_t)from) == 0 && file_write(fd, bytes) && fdatasync(fd) == 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool extend(partials *p, partial *kept, span bytes)
{
    buf head = {0};
    wire_put(&head, kept->length + bytes.len);
    wire_put_span(&head, kept->headers);
    p->has_any = true;
    bool ok = file_make_folders(p->folder, 0777) && write_synced(kept->path.ptr, kept->length, bytes) &&
              write_synced(kept->head_path.ptr, 0, buf_span(&head));
    file_give_to_owner(p->crawl_folder, PARTIALS_FOLDER);
    file_give_to_owner(p->folder, strrchr(kept->path.ptr, '/') + 1);
    file_give_to_owner(p->folder, strrchr(kept->head_path.ptr, '/') + 1);
    kept->length += bytes.len;
    buf_free(&head);
    if (!ok)
        discard(kept);
    return ok;
}

/* A server that passes over If-Range sends a part of whatever it has now. So the reply must name the same
 * version too. Gives the whole body's length, or 0. */
static uint64_t whole_length_if_it_fits(const partial *kept, span headers)
{
    span range = span_trim(span_after(headers_get(headers, "content-range"), strlen("bytes"))),
         ours = validator_of(kept->headers);
    span theirs = headers_get(headers, span_begins(ours, "\"") ? "etag" : "last-modified");
    uint64_t first, total, declared;
    bool is_same =
        (span_equal(ours, theirs) || (!theirs.len && !span_begins(ours, "\""))) &&
        span_equal(headers_get(headers, "content-encoding"), headers_get(kept->headers, "content-encoding"));
    return is_same && span_to_number(span_cut(&range, '-'), &first) && first == kept->length &&
                   span_to_number(span_after_last(range, '/'), &total) &&
                   (!span_to_number(headers_get(kept->headers, "content-length"), &declared) ||
                    declared == total)
               ? total
               : 0;
}

static void make_whole(partial *kept, fetch_reply *reply)
{
    spool_release(&reply->file);
    reply->file = spool_of_file(open(kept->path.ptr, O_RDONLY | O_CLOEXEC), kept->length);
    buf_set(&reply->headers, kept->headers);
    reply->status = 200;
    reply->failure = reply->file.len ? FAILURE_NONE : FAILURE_RESOURCES;
    reply->detail = "";
    discard(kept);
}

static void take_range(partials *p, partial *kept, fetch_reply *reply, size_t most_bytes)
{
    uint64_t total = whole_length_if_it_fits(kept, buf_span(&reply->headers));
    span bytes = reply_body(reply);
    if (total < kept->length + bytes.len || total > most_bytes) {
        reply->failure = total > most_bytes ? FAILURE_TOO_LARGE : FAILURE_PARTIAL;
        discard(kept);
    } else if (!extend(p, kept, bytes)) {
        reply->failure = FAILURE_RESOURCES;
    } else if (kept->length == total) {
        make_whole(kept, reply);
    } else {
        reply->failure = bytes.len >= LEAST_HEADWAY ? FAILURE_RESUMING
                         : reply->failure           ? reply->failure
                                                    : FAILURE_PARTIAL;
    }
}

/* The next try asks for the whole, and shows whether it was only the range. */
static bool refuses_range(const fetch_reply *reply)
{
    int status = reply->status;
    return reply->failure != FAILURE_COOKIES &&
           (status == 501 ||
            (status >= 400 && status != 404 && status != 410 && !status_is_transient(status)));
}

void partials_join(partials *p, const job *j, fetch_reply *reply, size_t most_bytes)
{
    partial kept = find(p, j);
    uint64_t had = kept.length;
    if (had && began_with(reply, "206") && (!reply->failure || broke_off(reply))) {
        take_range(p, &kept, reply, most_bytes);
    } else if (is_worth_keeping(reply)) {
        discard(&kept);
        kept.headers = buf_span(&reply->headers);
        if (extend(p, &kept, reply_body(reply)) && kept.length >= had + LEAST_HEADWAY)
            reply->failure = FAILURE_RESUMING;
    } else if (j->range.len && refuses_range(reply)) {
        discard(&kept);
        reply->failure = FAILURE_PARTIAL;
    } else if (reply->status && !status_is_transient(reply->status) && reply->failure != FAILURE_COOKIES) {
        discard(&kept);
    }
    let_go(&kept);
}
