#include "export/source.h"

#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLLOW_EVERY_MS 100

/* The last byte of each frame. */
enum { FRAME_BATCH = 'b', FRAME_ERROR = 'e', FRAME_END = 'z' };

typedef struct {
    source source;
    pid_t child;
    int pipe;
    bool has_ended;
} folders_source;

static bool send_frame(int pipe, buf *frame, char kind)
{
    buf_add_char(frame, kind);
    bool ok = file_write_frame(pipe, buf_span(frame));
    buf_reset(frame);
    return ok;
}

/* False when the export has gone, which closes the pipe. */
static bool wait_for_more(int pipe, store **s, error *err)
{
    if (poll(&(struct pollfd){.fd = pipe}, 1, FOLLOW_EVERY_MS) > 0)
        return false;
    if (!store_is_replaced(*s))
        return true;
    char *folder = span_copy(span_of(store_folder(*s)));
    store_close(*s);
    *s = store_open(folder, STORE_READ, err);
    free(folder);
    return *s != NULL;
}

/* Its writer makes the file a moment before it makes the tables. */
static bool is_being_made(const char *folder)
{
    if (!store_is_busy(folder))
        return false;
    store *s = store_open(folder, STORE_READ, &(error){""});
    store_close(s);
    return !s;
}

static bool wait_for_folder(int pipe, const char *folder)
{
    if (!store_exists(folder))
        say("waiting for a crawl to begin in %s", folder);
    while (!store_exists(folder) || is_being_made(folder))
        if (poll(&(struct pollfd){.fd = pipe}, 1, FOLLOW_EVERY_MS) > 0)
            return false;
    return true;
}

/* A folder in which nothing has been fetched yet has had only its seeds. */
static bool has_ended(store *s)
{
    txn *t = txn_read(s);
    bool has_begun =
        txn_last_number(t, TABLE_LOG) || txn_count(t, TABLE_ROBOTS) || !txn_count(t, TABLE_QUEUE);
    txn_abort(t);
    return has_begun && !store_is_busy(store_folder(s));
}

static bool send_folder(int pipe, const char *folder, const selection *which, error *err)
{
    store *s = store_open(folder, STORE_READ, err);
    buf cursor = {0}, batch = {0};
    site_book *sites = site_book_new();
    bool ok = s != NULL;
    if (ok && !which->query->is_feed)
        store_hold_versions(s);
    for (bool first = true; ok && (first || cursor.len); first = false) {
        bool is_last = which->query->until_done && has_ended(s);
        uint64_t before = hash_of(buf_span(&cursor), 0);
        ok = entries_read(s, which, sites, &cursor, &batch, err) &&
             (!batch.len || send_frame(pipe, &batch, FRAME_BATCH));
        if (which->query->follow) { /* A site may change its mind while this goes on. */
            site_book_free(sites);
            sites = site_book_new();
        }
        bool is_idle = ok && which->query->follow && before == hash_of(buf_span(&cursor), 0);
        if (is_idle && is_last)
            break;
        if (is_idle)
            ok = wait_for_more(pipe, &s, err);
    }
    site_book_free(sites);
    buf_free(&cursor);
    buf_free(&batch);
    store_close(s);
    return ok;
}

/* It ends when the pipe closes, so it needs none of the terminal's signals. */
[[noreturn]] static void run_child(int pipe, const json_t *folders, const selection *which)
{
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    close(STDOUT_FILENO);
    error err = {""};
    bool ok = true;
    const char *folder;
    EACH_TEXT (which->query->follow ? folders : NULL, folder)
        ok = ok && wait_for_folder(pipe, folder);
    /* A wrong name must show before any output does. */
    EACH_TEXT (folders, folder)
        if (ok && !store_exists(folder))
            ok = store_open(folder, STORE_READ, &err) != NULL;
    selection previews = *which;
    previews.previews = true;
    EACH_TEXT (selection_wants_previews(which, json_array_size(folders) > 1) ? folders : NULL, folder)
        ok = ok && send_folder(pipe, folder, &previews, &err);
    EACH_TEXT (folders, folder)
        ok = ok && send_folder(pipe, folder, which, &err);
    buf last = {0};
    buf_add_text(&last, ok ? "" : err.text);
    send_frame(pipe, &last, ok ? FRAME_END : FRAME_ERROR);
    _exit(0);
}

static bool next_batch(source *base, buf *batch, error *err)
{
    folders_source *s = OWNER_OF(base, folders_source, source);
    batch->len = 0;
    if (s->has_ended)
        return true;
    if (!file_read_frame(s->pipe, batch) || !batch->len)
        return FAIL(err, "the crawl could not be read to its end. tiptoe verify shows whether it is damaged");
    char kind = batch->ptr[--batch->len];
    s->has_ended = kind == FRAME_END;
    return kind != FRAME_ERROR || FAIL(err, "%s", buf_text(batch));
}

static void close_source(source *base)
{
    folders_source *s = OWNER_OF(base, folders_source, source);
    close(s->pipe);
    waitpid(s->child, NULL, 0);
    free(s);
}

source *source_of_folders(const json_t *folders, const selection *which, error *err)
{
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        error_set(err, "cannot start a process to read the crawl: %s", strerror(errno));
        return NULL;
    }
    close(ends[child != 0]);
    if (!child)
        run_child(ends[1], folders, which);
    fcntl(ends[0], F_SETPIPE_SZ, MIB);
    folders_source *s = mem_zeroed(sizeof *s);
    *s = (folders_source){{next_batch, close_source, json_array_size(folders) > 1}, child, ends[0]};
    return &s->source;
}
