/* storage/lookup.h: from a URL's record back to the URL, which lies wherever its state has put it. */
#pragma once

#include "storage/fetches.h"
#include "storage/hosts.h"

/* Appends the URL to *text. `host` is needed only for a queued URL. The discovery borrows from the store. */
bool url_record_read(txn *t, const url_key *key, const url_record *r, const host_record *host, buf *text,
                     discovery *out);

/* False, with a zeroed record, for a text that is no URL or one that the crawl has not met. */
bool url_record_find(txn *t, span url_text, url_record *out);

/* Walks one origin's queue from a place on. */
scan queue_scan(host_id host, uint32_t origin, uint64_t position);

/* Walks one host's revisits, the soonest first. */
scan revisits_scan(host_id host);
