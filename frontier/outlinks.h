/* frontier/outlinks.h: offers what a fetch leads to: its redirect, or its links. */
#pragma once

#include "frontier/offers.h"
#include "frontier/versions.h"

/* `number` is the fetch's in the log, or 0 if it is not stored. `links` is as in a job. */
void outlinks_offer(const offer_routes *routes, versions *v, uint64_t number, const fetch_record *r,
                    const url *u, span links);
/* Reads them from the stored body. */
void outlinks_offer_stored(const offer_routes *routes, versions *v, uint64_t number);
/* Gives a URL that redirected one more try, spelt as the redirect that came back to it spells it. */
void outlinks_try_twice(const door *d, url_key key, const url *target);
