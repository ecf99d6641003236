#include "fetch/issuers.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <pthread.h>

#define MOST_KNOWN 256
#define MOST_FILE_BYTES (64 * KIB)
#define MOST_IN_A_FILE 8
#define LONGEST_CHAIN 6

struct issuers {
    pthread_mutex_t lock;
    STACK_OF(X509) * all; /* The newest first, so that a look-alike cannot hide the real one for long. */
};

issuers *issuers_new(void)
{
    issuers *known = mem_zeroed(sizeof *known);
    pthread_mutex_init(&known->lock, NULL);
    known->all = mem_checked(sk_X509_new_null());
    return known;
}

void issuers_free(issuers *known)
{
    sk_X509_pop_free(known->all, X509_free);
    pthread_mutex_destroy(&known->lock);
    free(known);
}

/* Takes the certificate. Gives whether there was one. */
static bool keep(issuers *known, X509 *certificate)
{
    if (!certificate)
        return false;
    X509_get_extension_flags(certificate); /* Read now, before threads share it. */
    pthread_mutex_lock(&known->lock);
    for (int i = sk_X509_num(known->all); i--;)
        if (i >= MOST_KNOWN - 1 || X509_cmp(sk_X509_value(known->all, i), certificate) == 0)
            X509_free(sk_X509_delete(known->all, i));
    sk_X509_unshift(known->all, certificate);
    pthread_mutex_unlock(&known->lock);
    return true;
}

void issuers_add(issuers *known, span file)
{
    file = span_first(file, MOST_FILE_BYTES);
    keep(known, d2i_X509(NULL, &(const unsigned char *){(const unsigned char *)file.ptr}, (long)file.len));
    PKCS7 *bundle =
        d2i_PKCS7(NULL, &(const unsigned char *){(const unsigned char *)file.ptr}, (long)file.len);
    for (int i = 0; bundle && PKCS7_type_is_signed(bundle) && bundle->d.sign && i < MOST_IN_A_FILE; i++)
        keep(known, sk_X509_pop(bundle->d.sign->cert));
    PKCS7_free(bundle);
    BIO *text = mem_checked(BIO_new_mem_buf(file.ptr, (int)file.len));
    for (int i = 0; i < MOST_IN_A_FILE && keep(known, PEM_read_bio_X509(text, NULL, NULL, (void *)""));)
        i++;
    BIO_free(text);
    ERR_clear_error();
}

static X509 *find_issuer(const STACK_OF(X509) * among, X509 *subject, bool checks_signature)
{
    for (int i = 0; i < sk_X509_num(among); i++) {
        X509 *candidate = sk_X509_value(among, i);
        if (X509_check_issued(candidate, subject) == X509_V_OK &&
            (!checks_signature || X509_verify(subject, X509_get0_pubkey(candidate)) == 1))
            return candidate;
    }
    return NULL;
}

/* The server's certificates and those that they lack. NULL if we have none at all. */
static STACK_OF(X509) * complete_chain(issuers *known, const X509_STORE_CTX *context)
{
    pthread_mutex_lock(&known->lock);
    STACK_OF(X509) *chain =
        sk_X509_num(known->all) ? X509_chain_up_ref(X509_STORE_CTX_get0_untrusted(context)) : NULL;
    X509 *subject = X509_STORE_CTX_get0_cert(context);
    ERR_set_mark();
    for (int i = 0; chain && subject && i < LONGEST_CHAIN; i++) {
        X509 *sent = find_issuer(chain, subject, false);
        subject = sent ? sent : find_issuer(known->all, subject, true);
        if (subject && !sent)
            X509_add_cert(chain, subject, X509_ADD_FLAG_UP_REF);
    }
    ERR_pop_to_mark();
    pthread_mutex_unlock(&known->lock);
    return chain;
}

static void note_issuer_url(const X509 *subject, buf *wanted)
{
    AUTHORITY_INFO_ACCESS *places = X509_get_ext_d2i(subject, NID_info_access, NULL, NULL);
    for (int i = sk_ACCESS_DESCRIPTION_num(places); i-- > 0;) {
        const ACCESS_DESCRIPTION *place = sk_ACCESS_DESCRIPTION_value(places, i);
        if (OBJ_obj2nid(place->method) != NID_ad_ca_issuers || place->location->type != GEN_URI)
            continue;
        const ASN1_STRING *text = place->location->d.uniformResourceIdentifier;
        span address = {(const char *)ASN1_STRING_get0_data(text), (size_t)ASN1_STRING_length(text)};
        if (span_begins(address, "http://"))
            buf_set(wanted, address);
    }
    AUTHORITY_INFO_ACCESS_free(places);
}

int issuers_verify(issuers *known, X509_STORE_CTX *context, buf *wanted)
{
    STACK_OF(X509) *sent = X509_STORE_CTX_get0_untrusted(context), *chain = complete_chain(known, context);
    X509_STORE_CTX_set0_untrusted(context, chain ? chain : sent);
    int result = X509_verify_cert(context), code = X509_STORE_CTX_get_error(context);
    if (result <= 0 && X509_STORE_CTX_get_current_cert(context) &&
        (code == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY ||
         code == X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE))
        note_issuer_url(X509_STORE_CTX_get_current_cert(context), wanted);
    X509_STORE_CTX_set0_untrusted(context, sent);
    sk_X509_pop_free(chain, X509_free);
    return result > 0;
}
