#include "storage/readers.h"

#include "base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static atomic_int open_snapshots;
static atomic_bool is_to_stop;

static void stop_if_due(void)
{
    if (!open_snapshots && atomic_exchange(&is_to_stop, false))
        raise(SIGSTOP);
}

static void on_job_control(int signal_number)
{
    is_to_stop = signal_number == SIGTSTP;
    stop_if_due();
}

void readers_defer_suspension(void)
{
    const struct sigaction action = {.sa_handler = on_job_control, .sa_flags = SA_RESTART};
    sigaction(SIGTSTP, &action, NULL);
    sigaction(SIGCONT, &action, NULL);
}

void snapshot_begun(void)
{
    open_snapshots++;
}

void snapshot_ended(void)
{
    open_snapshots--;
    stop_if_due();
}

static bool is_stopped(pid_t process)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/stat", process);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd < 0 ? 0 : read(fd, text, sizeof text);
    if (fd >= 0)
        close(fd);
    return len > 0 && span_begins(span_after_last((span){text, (size_t)len}, ')'), " T");
}

/* A line has a process, a thread, and a snapshot or "-". The process may be in another container, but it has
 * locked the byte of its number, and the kernel tells the holder by the number that it has here. */
static int wake_if_stopped(const char *line, void *context)
{
    const store *s = context;
    span rest = span_of(line);
    uint64_t number;
    if (!span_to_number(span_word(&rest), &number) || span_has(rest, '-'))
        return 0;
    struct flock holder = {.l_type = F_WRLCK, .l_start = (off_t)number, .l_len = 1};
    if (fcntl(s->readers_fd, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK && holder.l_pid > 0 &&
        is_stopped(holder.l_pid)) {
        kill(holder.l_pid, SIGCONT);
        kill(holder.l_pid, SIGTSTP);
    }
    return 0;
}

void readers_release(store *s)
{
    mdb_reader_check(s->env, NULL);
    /* To close it would drop LMDB's own locks, so it stays open as long as the store. */
    char *path = file_join(s->folder, READERS_FILE);
    s->readers_fd = s->readers_fd < 0 ? open(path, O_RDONLY | O_CLOEXEC) : s->readers_fd;
    free(path);
    mdb_reader_list(s->env, wake_if_stopped, s);
}
