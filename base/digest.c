#include "base/digest.h"

#include "base/mem.h"

#include <openssl/evp.h>
#include <pthread.h>
#include <unistd.h>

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

bool sha256_of_file(int fd, sha256 *out)
{
    EVP_MD_CTX *context = mem_checked(EVP_MD_CTX_new());
    EVP_DigestInit_ex2(context, EVP_sha256(), NULL);
    char piece[64 * KIB];
    ssize_t got;
    for (off_t at = 0; (got = pread(fd, piece, sizeof piece, at)) > 0; at += got)
        EVP_DigestUpdate(context, piece, (size_t)got);
    EVP_DigestFinal_ex(context, (unsigned char *)out->bytes, NULL);
    EVP_MD_CTX_free(context);
    return got == 0;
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
