#include "crawler/signals.h"

#include "base/log.h"
#include "base/thread.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*listener)(void *context);
static void *listener_context;
static atomic_int received;
static sigset_t watched;

static void *watch(void *unused)
{
    for (int number; sigwait(&watched, &number) == 0;) {
        pthread_mutex_lock(&lock);
        if (received || !listener)
            _exit(128 + number);
        received = number;
        listener(listener_context);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

bool signals_watch(error *err)
{
    struct sigaction hangup;
    sigemptyset(&watched);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* Not under nohup. */
        sigaddset(&watched, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    pthread_t thread;
    return thread_start(&thread, "signals", watch, NULL, err) && pthread_detach(thread) == 0;
}

void signals_listen(void (*on_signal)(void *context), void *context)
{
    pthread_mutex_lock(&lock);
    listener = on_signal;
    listener_context = context;
    pthread_mutex_unlock(&lock);
}

int signals_received(void)
{
    return received;
}
