/* crawler/reading.h: turns a reply into what the frontier stores: decode, hash, scan, compress.
 * A reader belongs to one worker, and holds only caches. */
#pragma once

#include "fetch/fetcher.h"
#include "frontier/job.h"

typedef struct reader reader;

reader *reader_new(const settings *s, size_t cache_bytes, size_t largest_held);
void reader_free(reader *r); /* Accepts NULL. */

size_t job_most_bytes(const job *j, const settings *s);
/* Whether the body behind these headers is one to keep, if it begins with *signature. */
bool job_wants_body(const job *j, const settings *s, int status, span headers, span *signature);

/* Fills in the job and its turn. It may take the reply's buffers. False if the body is too large to hold. */
bool read_reply(reader *r, job *j, fetch_reply *reply);
/* The same by way of files in the folder, for a body of any size. It may take long. */
void read_large_reply(const settings *s, const char *folder, job *j, fetch_reply *reply);
