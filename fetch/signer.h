/* fetch/signer.h: Web Bot Auth: HTTP message signatures (RFC 9421) with an Ed25519 key, by which a site can
 * tell whose crawler this is. Any thread may use a signer. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "url/url.h"

#define SIGNATURE_DIRECTORY_PATH "/.well-known/http-message-signatures-directory"

typedef struct signer signer;

/* Reads a key in PEM. `agent` is where the directory is published, and may be NULL for one that will not
 * sign. */
signer *signer_new(const char *key_file, const char *agent, error *err);
void signer_free(signer *s); /* Accepts NULL. */
/* Writes a new key that only its owner can read. It never replaces a file. */
bool signer_make_key(const char *key_file, error *err);

/* The public key, as the directory has it. */
json_t *signer_directory(const signer *s);
/* Appends the header lines for a request that leaves at this time. */
void signer_add_headers(const signer *s, const url *u, usec wall, buf *out);
