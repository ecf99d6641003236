#include "base/thread.h"

#include "base/file.h"

#include <sched.h>
#include <signal.h>

#define STACK_BYTES MIB

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context, error *err)
{
    sigset_t blocked, before;
    sigemptyset(&blocked);
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGTSTP};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&blocked, signals[i]);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int code = pthread_create(thread, &attributes, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (!code)
        pthread_setname_np(*thread, name);
    return !code ||
           FAIL(err, "cannot start a thread: %s. See ulimit -u and -v, or lower --threads", strerror(code));
}

unsigned core_count(void)
{
    cpu_set_t cores;
    uint64_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1, quota,
             period;
    buf text = {0};
    file_read_path("/sys/fs/cgroup/cpu.max", 64, &text);
    span rest = buf_span(&text);
    if (span_to_number(span_word(&rest), &quota) && span_to_number(span_word(&rest), &period) && period)
        count = MIN(count, quota / period + (quota % period > 0));
    buf_free(&text);
    return (unsigned)MAX(count, 1);
}
