#include "base/digest.h"

#include "base/mem.h"

#include <openssl/evp.h>
#include <pthread.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Looking up the algorithm and making a context cost more than hashing a URL, so both are kept. */
static pthread_once_t once = PTHREAD_ONCE_INIT;
static EVP_MD *algorithm;
static pthread_key_t context_key;

static void free_context(void *context)
{
    EVP_MD_CTX_free(context);
}

static void prepare(void)
{
    algorithm = mem_checked(EVP_MD_fetch(NULL, "SHA256", NULL));
    pthread_key_create(&context_key, free_context);
}

sha256 sha256_of(span bytes)
{
    pthread_once(&once, prepare);
    EVP_MD_CTX *context = pthread_getspecific(context_key);
    if (!context) {
        context = mem_checked(EVP_MD_CTX_new());
        pthread_setspecific(context_key, context);
    }
    sha256 digest;
    if (!EVP_DigestInit_ex2(context, algorithm, NULL) || !EVP_DigestUpdate(context, bytes.ptr, bytes.len) ||
        !EVP_DigestFinal_ex(context, (unsigned char *)digest.bytes, NULL))
        mem_exhausted();
    return digest;
}

sha256_stream *sha256_begin(void)
{
    EVP_MD_CTX *context = mem_checked(EVP_MD_CTX_new());
    EVP_DigestInit_ex2(context, EVP_sha256(), NULL);
    return context;
}

void sha256_add(sha256_stream *s, span bytes)
{
    EVP_DigestUpdate(s, bytes.ptr, bytes.len);
}

sha256 sha256_so_far(sha256_stream *s)
{
    sha256 digest;
    EVP_MD_CTX *copy = mem_checked(EVP_MD_CTX_new());
    if (!EVP_MD_CTX_copy_ex(copy, s) || !EVP_DigestFinal_ex(copy, (unsigned char *)digest.bytes, NULL))
        mem_exhausted();
    EVP_MD_CTX_free(copy);
    return digest;
}

void sha256_free(sha256_stream *s)
{
    EVP_MD_CTX_free(s);
}

uint64_t hash_of(span bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.ptr, bytes.len, seed);
}

wide_hash wide_hash_of(span bytes, uint64_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.ptr, bytes.len, seed);
    return (wide_hash){hash.low64, hash.high64};
}

uint64_t random_number(void)
{
    uint64_t number;
    arc4random_buf(&number, sizeof number);
    return number;
}

void buf_add_base64(buf *b, span bytes)
{
    b->len += (size_t)EVP_EncodeBlock((unsigned char *)buf_room(b, 2 * bytes.len + 4),
                                      (const unsigned char *)bytes.ptr, (int)bytes.len);
}

void buf_add_base64_decoded(buf *b, span text)
{
    int len = EVP_DecodeBlock((unsigned char *)buf_room(b, text.len), (const unsigned char *)text.ptr,
                              (int)text.len);
    b->len += (size_t)MAX(len - span_ends(text, "=") - span_ends(text, "=="), 0);
}
