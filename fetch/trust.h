/* fetch/trust.h: the certificates that we trust, read once and shared by every connection. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <curl/curl.h>

typedef struct trust trust;

/* The system's bundle (or $SSL_CERT_FILE), and those in `extra_file`, which may be NULL. */
trust *trust_new(const char *extra_file, error *err);
void trust_free(trust *t); /* Accepts NULL. */

/* For one that a chain lacked. It is not trusted by that. Any thread may call it. */
void trust_add_issuer(trust *t, span file);

typedef struct {
    trust *trust;
    buf wanted; /* After a failure, the URL of the certificate that the chain lacks, if it names one. */
} verifier;

/* Makes the handle verify its peers. It borrows the verifier. */
void trust_apply(verifier *v, CURL *easy);
