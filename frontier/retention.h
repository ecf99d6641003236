/* frontier/retention.h: under --keep, a URL's older versions go when a new one comes.
 *
 * An old version first loses its body and headers. Its record goes later, unless its links were not those of
 * the one before it: other URLs may then name it as the page that they were found on. The record's
 * `text_hash` is then a hash of its links. */
#pragma once

#include "frontier/env.h"
#include "storage/bodies.h"

/* For the fetch that has just been stored. The packs must be flushed. */
void retention_apply(const frontier_env *env, coder *c, uint64_t newest);
