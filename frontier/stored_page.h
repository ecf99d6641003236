/* frontier/stored_page.h: a stored fetch as a document again. */
#pragma once

#include "parser/document.h"
#include "storage/fetches.h"

#define LARGEST_LOADED_PAGE (64 * MIB) /* A sitemap may have 50. */

/* Replaces *body, with the rendered document where there is one. *out borrows from both it and the record.
 * False if the body is gone, damaged or too large. The packs must be flushed. */
bool stored_page_load(txn *t, coder *c, const fetch_record *r, buf *body, document *out);
/* The hash of its text without the markup, or 0 if its body is gone. */
uint64_t fetch_text_hash(txn *t, coder *c, const fetch_record *r);
