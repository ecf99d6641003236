/* fetch/trust.h: the certificates that we trust, read once and shared by every connection. */
#pragma once

#include "base/error.h"

#include <curl/curl.h>

typedef struct trust trust;

/* The system's bundle (or $SSL_CERT_FILE), and those in `extra_file`, which may be NULL. */
trust *trust_new(const char *extra_file, error *err);
void trust_free(trust *t); /* Accepts NULL. */

/* Makes the handle verify its peers against these. Any thread may use them. */
void trust_apply(trust *t, CURL *easy);
