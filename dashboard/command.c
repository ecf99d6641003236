#include "dashboard/command.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* In a file, since a URL may hold a password and anyone can see a process's arguments. */
static int write_cluster_settings(const nats_address *a)
{
    const char *const rows[][2] = {{"cluster", a->urls},
                                   {"name", a->name},
                                   {"nats-credentials", a->credentials},
                                   {"nats-ca", a->ca},
                                   {"nats-cert", a->certificate},
                                   {"nats-key", a->key}};
    buf text = {0};
    for (size_t i = 0; a->urls && i < COUNT_OF(rows); i++)
        if (rows[i][1])
            buf_printf(&text, "%s = %s\n", rows[i][0], rows[i][1]);
    int fd = memfd_create("settings", MFD_CLOEXEC);
    file_write(fd, buf_span(&text));
    buf_free(&text);
    return fd;
}

static int spawn(running_command *c, const json_t *arguments, int input, int output)
{
    size_t count = json_array_size(arguments);
    const char **texts = mem_zeroed((count + 2) * sizeof *texts);
    texts[0] = "tiptoe";
    for (size_t i = 0; i < count; i++)
        texts[i + 1] = json_string_value(json_array_get(arguments, i));
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, c->complaints, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int code = posix_spawn(&c->process, "/proc/self/exe", &files, &attributes, (char **)texts, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    free((void *)texts);
    return code;
}

bool command_start(running_command *c, const dashboard_config *config, json_t *arguments, int output,
                   error *err)
{
    *c = (running_command){.complaints = memfd_create("complaints", MFD_CLOEXEC)};
    int settings = write_cluster_settings(&config->cluster);
    json_array_append_new(arguments, json_string(config->cluster.urls ? "--config" : "--dir"));
    json_array_append_new(arguments,
                          json_string_nocheck(config->cluster.urls ? "/dev/stdin" : config->folder));
    int code = settings < 0 || c->complaints < 0 ? EMFILE : spawn(c, arguments, settings, output);
    close(settings);
    json_decref(arguments);
    if (!code)
        return true;
    c->process = 0;
    close(c->complaints);
    return FAIL(err, "cannot start a process: %s", strerror(code));
}

bool command_has_ended(running_command *c, bool waits)
{
    int status = 0;
    pid_t ended = -1;
    while (c->process && (ended = waitpid(c->process, &status, waits ? 0 : WNOHANG)) < 0 && errno == EINTR)
        continue;
    if (!c->process || !ended)
        return !c->process;
    c->process = 0;
    c->has_failed = status != 0;
    if (pread(c->complaints, c->failure.text, sizeof c->failure.text - 1, 0) <= 0)
        error_set(&c->failure, "its process was ended");
    close(c->complaints);
    return true;
}

void command_cancel(running_command *c)
{
    if (c->process)
        kill(c->process, SIGKILL);
    command_has_ended(c, true);
}
