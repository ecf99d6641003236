/* frontier/offers.h: the way of a URL to the door: at once, by way of a pile, or as an event for the holder
 * of its slot. */
#pragma once

#include "frontier/piles.h"

typedef struct {
    const frontier_env *env;
    const door *door;
    link_piles *piles;
    const bool *is_crowded; /* Hosts are waiting for places, so none needs work urgently. */
} offer_routes;

/* For a URL that this frontier has met. Only of a seed does the admission tell what became of it. */
admission offers_bring(const offer_routes *r, const offer *o);
/* For one that an event has brought. */
void offers_take(const offer_routes *r, const offer *o);
/* Brings the sitemaps that an origin's robots.txt names. */
void offers_bring_sitemaps(const offer_routes *r, host *h, uint32_t origin);
