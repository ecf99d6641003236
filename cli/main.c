#include "base/log.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/version.h"
#include "extract/extractor.h"
#include "render/jail.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* clang-format off */
#define ALL_COMMANDS(X) \
    X(CRAWL) X(ADD) X(STATUS) X(EXPORT) X(CAT) X(EXPLAIN) X(CHECK) X(REPORT) X(SERVE) X(PAUSE) X(RESUME) \
    X(STOP) X(BLOCK) X(UNBLOCK) X(SET) X(CONFIG) X(RETRY) X(RECRAWL) X(CHANGES) X(ALERT) X(VERIFY) \
    X(COMPACT) X(FORGET) X(KEY)
/* clang-format on */
#define DECLARE(name) extern const command name##_COMMAND;
ALL_COMMANDS(DECLARE)
#define AS_ROW(name) &name##_COMMAND,
const command *const COMMANDS[] = {ALL_COMMANDS(AS_ROW)};
const size_t COMMAND_COUNT = COUNT_OF(COMMANDS);

static void prepare_process(void)
{
    /* Were one of these closed, the store would be given its number, and a message would land in it. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            _exit(EXIT_FAILURE);
    /* Both become errors of the write, which has a message for them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Bodies come and go all the time, and handing their memory back each time costs page faults. */
    mallopt(M_MMAP_THRESHOLD, 2 * MIB);
    mallopt(M_TRIM_THRESHOLD, 64 * MIB);
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1); /* Each further arena reserves 64 MiB. */
    json_setup();
}

static const command *find_command(const char *name)
{
    const char *nearest = NULL;
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(name, COMMANDS[i]->name) == 0)
            return COMMANDS[i];
        option_offer_nearest(span_of(name), COMMANDS[i]->name, &nearest);
    }
    if (name[0] == '-')
        say("the command comes first, and options such as %s after it. See tiptoe --help", name);
    else if (strpbrk(name, "./"))
        say("a command is missing. Did you mean: tiptoe crawl %s", name);
    else
        say("there is no command '%s'.%s%s%s See tiptoe --help", name, nearest ? " Did you mean " : "",
            nearest ? nearest : "", nearest ? "?" : "");
    return NULL;
}

static int run_command(const command *c, int argc, char **argv)
{
    invocation call;
    error err;
    buf help = {0};
    bool ok = arguments_parse(c, argc, argv, &call, &err);
    if (ok && call.common.help)
        help_command(c, &help);
    int code = !ok ? fail_usage(&call, &err) : help.len ? print_and_free(&help) : c->run(&call);
    invocation_free(&call);
    return code;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *words;
        void (*write)(buf *out);
    } texts[] = {{"--help -h help", help_overview},
                 {"--version -V version", write_version},
                 {"--man-page", write_man_page},
                 {"--bash-completion", write_bash_completion},
                 {"--zsh-completion", write_zsh_completion}};
    if (argc > 1 && strcmp(argv[1], JAIL_COMMAND) == 0)
        return jail_run(argv + 2);
    prepare_process();
    buf text = {0};
    if (argc < 2) {
        help_overview(&text);
        say_lines(buf_span(&text));
        buf_free(&text);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], EXTRACTOR_COMMAND) == 0)
        return extractor_serve();
    bool asks_help = argc > 2 && strcmp(argv[1], "help") == 0;
    for (size_t i = 0; !asks_help && i < COUNT_OF(texts); i++) {
        if (span_among(span_of(argv[1]), texts[i].words)) {
            texts[i].write(&text);
            return print_and_free(&text);
        }
    }
    const command *c = find_command(argv[1 + asks_help]);
    if (!c)
        return EXIT_USAGE;
    return asks_help ? run_command(c, 2, (char *[]){argv[2], "--help", NULL})
                     : run_command(c, argc - 1, argv + 1);
}
