/* frontier/versions.h: stores a fetch as a version of its page, and works out what changed. */
#pragma once

#include "frontier/job.h"
#include "frontier/stored_page.h"
#include "frontier/url_state.h"

typedef struct {
    const frontier_env *env;
    url_states *urls;
    uint64_t last_fetch;
    pack_writer packs;
    coder *coder;
} versions;

void versions_open(versions *v);
void versions_flush(versions *v); /* Before a commit. */
void versions_close(versions *v);

/* Gives the number of *record in the log, or 0 if the fetch showed nothing new. */
uint64_t versions_store(versions *v, const job *j, known_url *k, const discovery *l, fetch_record *record);
/* For a fetch that another frontier has done. */
void versions_adopt(versions *v, known_url *k, const frontier_event *done);
/* Tells of the fetch with that number as one of the URL's present visit. */
void versions_tell_done(const frontier_env *env, const known_url *k, uint64_t number);

/* As stored_page_load. It may write to the store, so the record must not borrow from it. */
bool versions_load_page(versions *v, const fetch_record *r, buf *body, document *out);
/* Gives a job the reply of a stored fetch, as it was served. False if its body is not here. */
bool versions_fill_job(versions *v, uint64_t number, job *j);
/* Whether a 304 has brought new wishes of the publisher, so that the page is to be fetched in full. */
bool versions_must_see_whole(versions *v, const job *j, const url_record *r);
/* Whether a stored fetch differs from another only in one short value that is no text. */
bool versions_differ_by_token(versions *v, uint64_t number, const fetch_record *other);
