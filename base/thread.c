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

void cond_wait_for(pthread_cond_t *cond, pthread_mutex_t *lock, usec longest)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    usec until = now.tv_sec * SECOND + now.tv_nsec / 1000 + MIN(longest, DAY);
    pthread_cond_clockwait(cond, lock, CLOCK_MONOTONIC,
                           &(struct timespec){until / SECOND, until % SECOND * 1000});
}

void alarm_init(alarm_clock *a)
{
    *a = (alarm_clock){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

static void set_and_signal(alarm_clock *a, bool *flag)
{
    pthread_mutex_lock(&a->lock);
    *flag = true;
    pthread_cond_broadcast(&a->signal);
    pthread_mutex_unlock(&a->lock);
}

void alarm_ring(alarm_clock *a)
{
    set_and_signal(a, &a->is_rung);
}

void alarm_close(alarm_clock *a)
{
    set_and_signal(a, &a->is_closed);
}

bool alarm_wait(alarm_clock *a, usec soonest, usec latest)
{
    pthread_mutex_lock(&a->lock);
    for (usec left;
         !a->is_closed && (left = (a->is_rung ? soonest : MAX(soonest, latest)) - clock_steady()) > 0;)
        cond_wait_for(&a->signal, &a->lock, left);
    a->is_rung = false;
    bool is_open = !a->is_closed;
    pthread_mutex_unlock(&a->lock);
    return is_open;
}
