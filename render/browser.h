/* render/browser.h: one Chromium, in its jail, and the DevTools protocol over its pipe. */
#pragma once

#include "base/error.h"
#include "base/json.h"

typedef struct {
    const char *program; /* As the user named it, or NULL. */
    const char *folder;  /* The crawl's, which it must not see. */
    const char *agent;
    size_t page_memory, most_document_bytes;
    usec page_time;
    bool loads_images;
} browser_config;

typedef struct browser browser;

/* The program's whole path, which the caller frees; or NULL. */
char *browser_find(const char *program, error *err);

/* It dies with the calling thread. NULL on failure. */
browser *browser_start(const browser_config *config, error *err);
void browser_stop(browser *b); /* Accepts NULL. */

/* Takes the parameters, which may be NULL. `session` is "" for the browser itself. Gives the id of the reply.
 */
int64_t browser_send(browser *b, const char *session, const char *method, json_t *parameters);

/* Waits for the browser, until `wake_fd` can be read, or for `patience`. False once the browser has gone. */
bool browser_wait(browser *b, int wake_fd, usec patience);
json_t *browser_next_message(browser *b); /* The caller owns it. NULL if there is none yet. */
bool browser_has_answered(const browser *b);
/* The end of what it has written to stderr. */
span browser_last_words(const browser *b);
