/* control/seeds.h: seeds on their way from the user's files to the frontier.
 *
 * They are sorted by host first, so that each page of the store is written once however the file
 * is ordered. Within a host they keep their order. */
#pragma once

#include "storage/urls.h"

typedef struct seed_list seed_list;

/* Reads every argument, and tells the user of bad lines. NULL if one cannot be used at all.
 * Temporary files go in the folder, or beside it if it is not there yet. */
seed_list *seed_list_read(char *const *arguments, size_t count, const char *folder, error *err);
void seed_list_free(seed_list *list); /* Accepts NULL. */

/* An object whose keys are the seeds' sites. It stops growing at a hundred. */
const json_t *seed_list_sites(const seed_list *list);
/* Replaces *batch with the next seeds, and leaves it empty after the last. False on failure. */
bool seed_list_next(seed_list *list, buf *batch, error *err);

/* Takes the next seed out of a batch. */
bool seeds_next(wire *batch, offer *out);
/* Appends a list of typed seeds to a batch. False if one is wrong. */
bool seeds_from_texts(const json_t *texts, buf *batch, error *err);
