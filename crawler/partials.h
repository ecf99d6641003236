/* crawler/partials.h: downloads that broke off. What has come is kept in the crawl's folder, and the next
 * request asks for the rest with Range and If-Range. Any thread may use them, since a URL has one request at
 * a time. */
#pragma once

#include "fetch/request.h"
#include "frontier/job.h"

typedef struct partials partials;

/* It removes those that have lain for long. */
partials *partials_open(const char *crawl_folder);
void partials_close(partials *p); /* Accepts NULL. */

/* Sets j->range, if a part of the body is kept. */
void partials_prepare(partials *p, job *j);
bool partials_are_concerned(const job *j, const fetch_reply *reply);
/* Keeps what has come, and makes the reply say how things stand: once all is there, it is the first reply
 * with the whole body. This may take long. */
void partials_join(partials *p, const job *j, fetch_reply *reply, size_t most_bytes);
