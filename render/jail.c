#include "render/jail.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/common_interface_defs.h>
#endif

#define NOBODY 65534
#define NICENESS 5 /* A page that spins must not hold up the fetching. */

static bool fail(const char *step)
{
    fprintf(stderr, "cannot %s: %s\n", step, strerror(errno));
    return false;
}

static bool write_text(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && file_write(fd, span_of(text)) && close(fd) == 0;
}

/* The root of a user namespace that has no other user has no privileges outside it to give up. */
static bool leave_root(void)
{
    if (geteuid() != 0 || (setresgid(NOBODY, NOBODY, NOBODY) != 0 && errno == EINVAL))
        return true;
    return (setgroups(0, NULL) == 0 && setresuid(NOBODY, NOBODY, NOBODY) == 0 &&
            prctl(PR_SET_DUMPABLE, 1) == 0) ||
           fail("become the user nobody");
}

static bool enter_namespaces(void)
{
    char users[32], groups[32];
    snprintf(users, sizeof users, "%d %u 1", NOBODY, geteuid());
    snprintf(groups, sizeof groups, "%d %u 1", NOBODY, getegid());
    return (unshare(CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWIPC) == 0 &&
            write_text("/proc/self/setgroups", "deny") && write_text("/proc/self/uid_map", users) &&
            write_text("/proc/self/gid_map", groups)) ||
           fail("make the user namespace that keeps it off the network. Allow those for tiptoe");
}

static bool lies_within(const char *path, const char *folder)
{
    return span_starts(span_of(path), span_of(folder)) && path[strlen(folder)] == '/';
}

/* One that is missing, or out of this user's reach, needs no cover. */
static bool cover(const char *folder, const char *options)
{
    return mount("tmpfs", folder, "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, options) == 0 ||
           errno == ENOENT || errno == EACCES || fail("hide the user's files from it");
}

/* Its own files go with its last process. */
static bool hide_files(const char *crawl, const char *program)
{
    static const char *const private[] = {"/home", "/root", "/tmp",   "/var/tmp",
                                          "/run",  "/mnt",  "/media", "/srv"};
    char *real = realpath(program, NULL);
    bool ok = cover(crawl, "size=4k") && cover(JAIL_HOME, "size=512m");
    for (size_t i = 0; ok && i < COUNT_OF(private); i++)
        ok = lies_within(program, private[i]) || (real && lies_within(real, private[i])) ||
             cover(private[i], "size=16m");
    free(real);
    return ok;
}

int jail_run(char **arguments)
{
    pid_t parent = getppid();
    uint64_t memory = 0;
    if (!arguments[0] || !span_to_number(span_of(arguments[1]), &memory) || !arguments[2])
        return EXIT_FAILURE;
    closefrom(5); /* 3 and 4 are the browser's pipes. */
    signal(SIGPIPE, SIG_DFL);
#ifdef __SANITIZE_THREAD__
    __sanitizer_sandbox_on_notify(NULL); /* Ends its thread: only a lone one can enter a user namespace. */
#endif
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    if (leave_root() && enter_namespaces() && hide_files(arguments[0], arguments[2]) && chdir("/") == 0 &&
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
        getppid() == parent) {
        setrlimit(RLIMIT_DATA, &(struct rlimit){memory, memory});
        execv(arguments[2], arguments + 2);
        fail("run it as an unprivileged user");
    }
    return EXIT_FAILURE;
}
