#include "render/browser.h"

#include "base/file.h"
#include "render/jail.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAMS "chromium-headless-shell chromium chromium-browser"
#define READ_BYTES (256 * KIB)
#define LAST_WORDS_BYTES 400
#define JSON_BYTES_A_BYTE 6
/* The limit is on addresses that can be written, and an idle renderer has set this many aside. */
#define RESERVED_BYTES (768 * MIB)
#define TIME_TO_END (2 * SECOND)

struct browser {
    pid_t pid;
    int pipe, complaints;
    int64_t last_id;
    size_t most_message_bytes, taken, searched, sent;
    buf in, out, last_words;
    bool has_answered;
};

static const char *const flags[] = {
    "--headless", "--remote-debugging-pipe", ("--user-data-dir=" JAIL_HOME "/profile"), "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking", "--disable-component-update",
    "--disable-extensions", "--disable-sync", "--disable-crash-reporter", "--block-new-web-contents",
    "--mute-audio", "--window-size=1280,2000", "--disable-remote-fonts", "--log-level=3",
    /* Nothing is painted unless a frame is asked for, and none ever is. */
    "--disable-gpu", "--disable-software-rasterizer", "--enable-begin-frame-control",
    "--run-all-compositor-stages-before-draw", "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding", "--enable-features=NetworkServiceInProcess2",
    ("--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess,HttpsUpgrades,"
     "LocalNetworkAccessChecks")};

static char *find_among(const char *folders, span name)
{
    buf path = {0};
    struct stat info;
    for (span rest = span_of(folders); rest.len; path.len = 0) {
        span folder = span_cut(&rest, ':');
        buf_printf(&path, "%.*s/%.*s", SPAN_ARG(folder), SPAN_ARG(name));
        if (path.ptr[0] == '/' && stat(buf_text(&path), &info) == 0 && S_ISREG(info.st_mode) &&
            access(path.ptr, X_OK) == 0)
            return path.ptr;
    }
    buf_free(&path);
    return NULL;
}

char *browser_find(const char *program, error *err)
{
    bool is_path = program && strchr(program, '/');
    char *found = is_path && access(program, X_OK) == 0 ? realpath(program, NULL) : NULL;
    for (span names = span_of(program ? program : PROGRAMS); !is_path && !found && names.len;)
        found = find_among(getenv("PATH"), span_word(&names));
    if (!found)
        error_set(
            err,
            "--render needs a browser, and there is none %s%s. Install the package chromium-headless-shell, "
            "or name one with --browser",
            program ? "called " : "on PATH", program ? program : "");
    return found;
}

static void add_argument(buf *arguments, const char *prefix, const char *text, size_t number)
{
    buf argument = {0};
    if (text)
        buf_printf(&argument, "%s%s", prefix, text);
    else
        buf_printf(&argument, "%s%zu", prefix, number);
    *buf_pointer_at(arguments, BUF_COUNT(*arguments, char *)) = (char *)buf_text(&argument);
}

static buf command_for(const browser_config *config, const char *program)
{
    buf arguments = {0};
    char *folder = realpath(config->folder, NULL);
    add_argument(&arguments, "", "tiptoe", 0);
    add_argument(&arguments, "", JAIL_COMMAND, 0);
    add_argument(&arguments, "", folder ? folder : config->folder, 0);
    add_argument(&arguments, "", NULL, RESERVED_BYTES + config->page_memory);
    add_argument(&arguments, "", program, 0);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        add_argument(&arguments, "", flags[i], 0);
    add_argument(&arguments, "--js-flags=--max-old-space-size=", NULL, config->page_memory / MIB);
    add_argument(&arguments, "--blink-settings=imagesEnabled=", config->loads_images ? "true" : "false", 0);
    buf_pointer_at(&arguments, BUF_COUNT(arguments, char *));
    free(folder);
    return arguments;
}

/* In a process group of its own, so that Ctrl-C leaves its end to us. Gives an errno. */
static int spawn(browser *b, char **arguments, int pipe, int complaints)
{
    static char *const environment[] = {"HOME=" JAIL_HOME, "TMPDIR=" JAIL_HOME, "PATH=/usr/bin:/bin",
                                        "TZ=UTC", NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, complaints, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&files, pipe, 3);
    posix_spawn_file_actions_adddup2(&files, 3, 4);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    int code = posix_spawn(&b->pid, "/proc/self/exe", &files, &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return code;
}

browser *browser_start(const browser_config *config, error *err)
{
    char *program = browser_find(config->program, err);
    if (!program)
        return NULL;
    int pipe[2] = {-1, -1}, complaints[2] = {-1, -1};
    browser *b = mem_zeroed(sizeof *b);
    buf arguments = command_for(config, program);
    int code =
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pipe) || pipe2(complaints, O_CLOEXEC | O_NONBLOCK)
            ? errno
            : spawn(b, BUF_ITEMS(arguments, char *), pipe[1], complaints[1]);
    BUF_EACH (arguments, char *, argument)
        free(*argument);
    buf_free(&arguments);
    free(program);
    close(pipe[1]);
    close(complaints[1]);
    b->pipe = pipe[0];
    b->complaints = complaints[0];
    b->most_message_bytes = JSON_BYTES_A_BYTE * config->most_document_bytes + MIB;
    if (!code)
        return b;
    error_set(err, "cannot start the browser: %s", strerror(code));
    browser_stop(b);
    return NULL;
}

/* It ends by itself when its pipe closes, and its stderr closes with its last process. */
void browser_stop(browser *b)
{
    if (!b)
        return;
    close(b->pipe);
    if (b->pid) {
        poll(&(struct pollfd){.fd = b->complaints}, 1, TIME_TO_END / MILLISECOND);
        kill(-b->pid, SIGKILL);
        waitpid(b->pid, NULL, 0);
    }
    close(b->complaints);
    buf_free(&b->in);
    buf_free(&b->out);
    buf_free(&b->last_words);
    free(b);
}

int64_t browser_send(browser *b, const char *session, const char *method, json_t *parameters)
{
    json_t *message = json_pack("{sI ss so* ss*}", "id", (json_int_t)++b->last_id, "method", method, "params",
                                parameters, "sessionId", *session ? session : NULL);
    json_write(message, &b->out);
    buf_add_char(&b->out, '\0');
    json_decref(message);
    return b->last_id;
}

static void flush(browser *b)
{
    ssize_t sent =
        b->out.len ? send(b->pipe, b->out.ptr + b->sent, b->out.len - b->sent, MSG_DONTWAIT | MSG_NOSIGNAL)
                   : 0;
    b->sent += (size_t)MAX(sent, 0);
    if (b->sent == b->out.len) {
        buf_reset(&b->out);
        b->sent = 0;
    }
}

static void listen_to_complaints(browser *b)
{
    buf *words = &b->last_words;
    ssize_t got = read(b->complaints, buf_room(words, 16 * KIB), 16 * KIB);
    words->len += (size_t)MAX(got, 0);
    size_t kept = MIN(words->len, LAST_WORDS_BYTES);
    memmove(words->ptr, words->ptr + words->len - kept, kept);
    words->len = kept;
}

static bool receive(browser *b)
{
    if (b->taken) {
        memmove(b->in.ptr, b->in.ptr + b->taken, b->in.len -= b->taken);
        b->searched -= b->taken;
        b->taken = 0;
    }
    ssize_t got = recv(b->pipe, buf_room(&b->in, READ_BYTES), READ_BYTES, MSG_DONTWAIT);
    b->in.len += (size_t)MAX(got, 0);
    return (got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR))) &&
           b->in.len <= b->most_message_bytes;
}

bool browser_wait(browser *b, int wake_fd, usec patience)
{
    flush(b);
    struct pollfd watched[] = {
        {b->pipe, (short)(POLLIN | (b->out.len ? POLLOUT : 0))}, {b->complaints, POLLIN}, {wake_fd, POLLIN}};
    poll(watched, COUNT_OF(watched), (int)(MIN(MAX(patience, 0), HOUR) / MILLISECOND + 1));
    if (watched[1].revents)
        listen_to_complaints(b);
    return !(watched[0].revents & ~POLLOUT) || receive(b);
}

json_t *browser_next_message(browser *b)
{
    json_t *message = NULL;
    while (!message &&
           (b->searched += span_index(span_after(buf_span(&b->in), b->searched), '\0')) < b->in.len) {
        message = json_read(span_between(b->in.ptr + b->taken, b->in.ptr + b->searched));
        b->taken = ++b->searched;
        b->has_answered = true;
    }
    return message;
}

bool browser_has_answered(const browser *b)
{
    return b->has_answered;
}

span browser_last_words(const browser *b)
{
    return span_trim(buf_span(&b->last_words));
}
