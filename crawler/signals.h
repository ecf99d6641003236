/* crawler/signals.h: the first SIGINT or SIGTERM asks for an orderly stop, and the second ends the process.
 */
#pragma once

#include "base/error.h"

/* Call it before any other thread starts. */
bool signals_watch(error *err);
/* Names who is told of the first signal, on another thread. With NULL, the first one ends the process too. */
void signals_listen(void (*on_signal)(void *context), void *context);
/* The signal that has come, or 0. */
int signals_received(void);
