#include "extract/extractor.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/wire.h"
#include "extract/budget.h"
#include "extract/formats.h"
#include "extract/repair.h"
#include "parser/content_types.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define READY "ready"

static bool (*const kinds[])(const document *doc, wanted want, effort how, extraction *out) = {
    [TEXT_PLAIN] = plain_extract, [TEXT_HTML] = html_extract, [TEXT_PDF] = pdf_extract};

struct extractor {
    pid_t child;
    int socket;
    buf message;
};

extractor *extractor_new(void)
{
    return mem_zeroed(sizeof(extractor));
}

/* Closing the socket ends a child that is still alive. Gives its wait status. */
static int end_child(extractor *e)
{
    int status = 0;
    if (e->child) {
        close(e->socket);
        waitpid(e->child, &status, 0);
    }
    e->child = 0;
    return status;
}

void extractor_free(extractor *e)
{
    if (!e)
        return;
    end_child(e);
    buf_free(&e->message);
    free(e);
}

/* By exec, because the parent has threads and LMDB open. gumbo's assertions are not for the user. */
static int spawn(pid_t *child, int socket)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    char *arguments[] = {"tiptoe", EXTRACTOR_COMMAND, NULL};
    int code = posix_spawn(child, "/proc/self/exe", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* The child says when it is ready, so that its failure to start is not blamed on a page. */
static bool start_child(extractor *e, error *err)
{
    int pair[2], code = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) ? errno : 0;
    if (!code) {
        code = spawn(&e->child, pair[1]);
        close(pair[1]);
        e->socket = pair[0];
        if (code) {
            close(pair[0]);
            e->child = 0;
        }
    }
    if (!code && file_read_frame(e->socket, &e->message) && span_equal(buf_span(&e->message), SPAN(READY)))
        return true;
    end_child(e);
    return FAIL(err, "cannot start a process to parse pages: %s. See ulimit -n, -u and -v",
                code ? strerror(code) : "it ended at once");
}

static const char *cause_of_death(int status)
{
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF)
        return EXTRACTOR_OVER_TIME;
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OVER_MEMORY)
        return "parsing it took too much memory";
    return "the parser crashed on it";
}

static bool extract_with(effort how, const document *doc, wanted want, extraction *out)
{
    text_kind kind = content_type_of(doc)->text;
    return !kind || kinds[kind](doc, want, how, out);
}

void extract_here(const document *doc, wanted want, extraction *out)
{
    if (!extract_with(FIRST_TRY, doc, want, out))
        extract_with(IN_CHILD, doc, want, out);
}

bool extractor_run(extractor *e, const document *doc, wanted want, extraction *out, error *err)
{
    extraction_reset(out);
    if (extract_with(FIRST_TRY, doc, want, out))
        return true;
    if (!e->child && !start_child(e, err))
        return false;
    buf_reset(&e->message);
    json_write_with_bytes(want.picks ? want.picks : json_null(), SPAN(""), &e->message);
    wire_put(&e->message, want.parts);
    wire_put(&e->message, doc->is_sitemap);
    wire_put(&e->message, doc->is_rendered);
    const span fields[] = {doc->url.text, doc->headers, doc->media_type, doc->body};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        wire_put_span(&e->message, fields[i]);
    if (!file_write_frame(e->socket, buf_span(&e->message)) || !file_read_frame(e->socket, &e->message)) {
        int status = end_child(e);
        if (!extract_with(LAST_RESORT, doc, want, out))
            buf_add_text(&out->problem, cause_of_death(status));
        return true;
    }
    wire in = {buf_span(&e->message), false};
    for (part p = 0; p < PART_COUNT; p++)
        buf_add(&out->parts[p], wire_get_span(&in));
    buf_add(&out->problem, wire_get_span(&in));
    return true;
}

static void answer(buf *message, extraction *result)
{
    wire in = {buf_span(message), false};
    json_t *picks = json_read(wire_get_span(&in));
    wanted want = {(unsigned)wire_get(&in), picks};
    document doc = {.is_sitemap = wire_get(&in)};
    doc.is_rendered = wire_get(&in);
    url_view(wire_get_span(&in), &doc.url);
    doc.headers = wire_get_span(&in);
    doc.media_type = wire_get_span(&in);
    doc.body = wire_get_span(&in);
    extraction_reset(result);
    extractor_start_timer(doc.body.len);
    extract_with(IN_CHILD, &doc, want, result);
    json_decref(picks);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    buf_reset(message);
    for (part p = 0; p < PART_COUNT; p++)
        wire_put_span(message, buf_span(&result->parts[p]));
    wire_put_span(message, buf_span(&result->problem));
}

int extractor_serve(void)
{
    /* Ctrl-C is for the parent: a child that died of it would pass for a page that cannot be parsed. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGPROF, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    buf message = {0};
    extraction result = {0};
    buf_add_text(&message, READY);
    while (file_write_frame(STDOUT_FILENO, buf_span(&message)) && file_read_frame(STDIN_FILENO, &message))
        answer(&message, &result);
    buf_free(&message);
    extraction_free(&result);
    return 0;
}
