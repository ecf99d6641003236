#include "fetch/trust.h"

#include "base/log.h"
#include "fetch/issuers.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <pthread.h>

struct trust {
    X509_STORE *store;
    issuers *issuers;
    pthread_mutex_t lock;
    bool has_bundle;
};

/* OpenSSL reads a certificate's extensions when it is first used. Done here, the threads that share it only
 * read. */
static bool load_certificates(X509_STORE *store, const char *path)
{
    bool is_loaded = X509_STORE_load_file(store, path);
    STACK_OF(X509) *all = X509_STORE_get1_all_certs(store);
    for (int i = 0; i < sk_X509_num(all); i++)
        X509_get_extension_flags(sk_X509_value(all, i));
    sk_X509_pop_free(all, X509_free);
    return is_loaded;
}

trust *trust_new(const char *extra_file, error *err)
{
    trust *t = mem_zeroed(sizeof *t);
    t->store = mem_checked(X509_STORE_new());
    t->issuers = issuers_new();
    pthread_mutex_init(&t->lock, NULL);
    X509_STORE_set_flags(t->store, X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
    if (!extra_file || load_certificates(t->store, extra_file))
        return t;
    error_set(err, "--ca-file %s cannot be read, or holds no PEM certificate", extra_file);
    trust_free(t);
    return NULL;
}

void trust_free(trust *t)
{
    if (!t)
        return;
    X509_STORE_free(t->store);
    issuers_free(t->issuers);
    pthread_mutex_destroy(&t->lock);
    free(t);
}

static void load_bundle(trust *t, CURL *easy)
{
    const char *path = getenv("SSL_CERT_FILE");
    if (!path || !*path)
        curl_easy_getinfo(easy, CURLINFO_CAINFO, &path);
    if (!path || !load_certificates(t->store, path))
        say("cannot read the trusted certificates in %s: install ca-certificates",
            path ? path : "libcurl's bundle");
    ERR_clear_error();
}

void trust_add_issuer(trust *t, span file)
{
    issuers_add(t->issuers, file);
}

static int on_chain(X509_STORE_CTX *chain, void *context)
{
    verifier *v = context;
    return issuers_verify(v->trust->issuers, chain, &v->wanted);
}

/* The bundle takes long to parse, so a crawl without TLS never reads it. */
static CURLcode on_new_connection(CURL *easy, void *ssl_context, void *context)
{
    trust *t = ((verifier *)context)->trust;
    SSL_CTX_set_cert_verify_callback(ssl_context, on_chain, context);
    SSL_CTX_set_mode((SSL_CTX *)ssl_context, SSL_MODE_RELEASE_BUFFERS); /* Most connections are resting. */
    pthread_mutex_lock(&t->lock);
    if (!t->has_bundle)
        load_bundle(t, easy);
    t->has_bundle = true;
    pthread_mutex_unlock(&t->lock);
    return SSL_CTX_set1_verify_cert_store((SSL_CTX *)ssl_context, t->store) ? CURLE_OK : CURLE_OUT_OF_MEMORY;
}

void trust_apply(verifier *v, CURL *easy)
{
    /* Left set, these would have libcurl parse the bundle again for each connection. */
    curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, on_new_connection);
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, v);
}
