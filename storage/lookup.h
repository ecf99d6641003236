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

/* Follows stored redirects from a record. Leaves the last URL in *text and its record in *record.
 * False if they go round in a circle. */
bool url_record_follow_redirects(txn *t, buf *text, url_record *record);
/* The same from the URL in *text, to the reply at the end. False if there is none. */
bool fetch_after_redirects(txn *t, buf *text, fetch_record *out);
