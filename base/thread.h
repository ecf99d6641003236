/* base/thread.h: threads that take no signals. */
#pragma once

#include "base/error.h"

#include <pthread.h>

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context, error *err);
/* The cores that this process may use, within its container's quota. */
unsigned core_count(void);
