/* fetch/issuers.h: intermediate certificates that servers have left out, and that were fetched from where
 * their certificates say (AIA). They only help to build a chain, and are never trusted. Any thread may use
 * them. */
#pragma once

#include "base/buf.h"

#include <openssl/types.h>

typedef struct issuers issuers;

issuers *issuers_new(void);
void issuers_free(issuers *known);
/* In DER, PEM or PKCS #7. Anything else is ignored. */
void issuers_add(issuers *known, span file);

/* Verifies a server's chain with their help. If an issuer is missing, *wanted is replaced by its http URL. */
int issuers_verify(issuers *known, X509_STORE_CTX *context, buf *wanted);
