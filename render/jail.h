/* render/jail.h: where the browser runs: without a network, privileges, or sight of the user's files. */
#pragma once

/* tiptoe runs itself with this, then the crawl's folder, the bytes that a process may take, and the browser's
 * command. A fresh process holds no secrets, and has only one thread, as entering a namespace needs. */
#define JAIL_COMMAND "--run-in-jail"
#define JAIL_HOME "/dev/shm"

/* It returns only if it has failed, and has then said why on stderr. */
int jail_run(char **arguments);
