/* base/thread.h: threads that take no signals. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

#include <pthread.h>

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context, error *err);
/* The cores that this process may use, within its container's quota. */
unsigned core_count(void);

/* What a thread that works now and then sleeps on. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t signal;
    bool is_rung, is_closed;
} alarm_clock;

void alarm_init(alarm_clock *a);
void alarm_ring(alarm_clock *a);
void alarm_close(alarm_clock *a);
/* Sleeps until `latest` on the steady clock; or, once it is rung, until `soonest`. False once it is closed.
 */
bool alarm_wait(alarm_clock *a, usec soonest, usec latest);

/* pthread_cond_wait, for at most a while. */
void cond_wait_for(pthread_cond_t *cond, pthread_mutex_t *lock, usec longest);
