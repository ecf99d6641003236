/* crawler/renderer.h: the thread that drives the browser. It takes jobs from the frontier, and puts them in
 * the inbox. */
#pragma once

#include "base/error.h"
#include "crawler/inbox.h"

typedef struct renderer renderer;

/* Borrows all three. If they want pages rendered, it fails without a browser. NULL on failure. */
renderer *renderer_start(const settings *s, const char *folder, inbox *in, error *err);
void renderer_stop(renderer *r); /* Accepts NULL. */

/* As in frontier/browser_port.h. */
void renderer_take(renderer *r, job *j);
void renderer_recall(renderer *r, unsigned slot);
/* False once it has found that the browser cannot be started. */
bool renderer_is_sound(renderer *r, error *err);
