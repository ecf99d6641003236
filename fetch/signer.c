#include "fetch/signer.h"

#include "base/digest.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <unistd.h>

#define PUBLIC_KEY_BYTES 32
#define SIGNATURE_BYTES 64
#define NONCE_BYTES 64
#define MOST_FILE_BYTES (64 * KIB)
/* Short, since whoever sees a signature can use it on that host until then. */
#define LIFE_SECONDS 60

struct signer {
    EVP_PKEY *key;
    buf public_key, key_id, agent;
};

static void add_base64url(buf *out, span bytes)
{
    size_t start = out->len;
    buf_add_base64(out, bytes);
    while (out->ptr[out->len - 1] == '=')
        out->len--;
    for (char *c = out->ptr + start; c < out->ptr + out->len; c++)
        if (*c == '+' || *c == '/')
            *c = *c == '+' ? '-' : '_';
}

/* The key's id is its thumbprint, by RFC 7638. */
static void name_key(signer *s)
{
    unsigned char raw[PUBLIC_KEY_BYTES];
    size_t len = sizeof raw;
    buf canonical = {0};
    EVP_PKEY_get_raw_public_key(s->key, raw, &len);
    add_base64url(&s->public_key, (span){(const char *)raw, len});
    buf_printf(&canonical, "{\"crv\":\"Ed25519\",\"kty\":\"OKP\",\"x\":\"%s\"}", buf_text(&s->public_key));
    sha256 digest = sha256_of(buf_span(&canonical));
    add_base64url(&s->key_id, sha256_span(&digest));
    buf_free(&canonical);
}

static bool read_key(signer *s, const char *path, error *err)
{
    buf file = {0};
    if (!file_read_path(path, MOST_FILE_BYTES, &file)) {
        buf_free(&file);
        return FAIL(err, "cannot read %s: %s", path, strerror(errno));
    }
    BIO *bytes = mem_checked(BIO_new_mem_buf(buf_text(&file), (int)file.len));
    s->key = PEM_read_bio_PrivateKey(bytes, NULL, NULL, (void *)""); /* It never asks for a passphrase. */
    BIO_free(bytes);
    buf_free(&file);
    ERR_clear_error();
    return (s->key && EVP_PKEY_is_a(s->key, "ED25519")) ||
           FAIL(err, "%s is not an Ed25519 private key in PEM, without a passphrase. tiptoe key makes one",
                path);
}

static bool read_agent(signer *s, const char *agent, error *err)
{
    buf text = {0};
    url u;
    bool ok = url_parse(span_of(agent), NULL, NULL, &text) == URL_OK && url_view(buf_span(&text), &u) &&
              u.https && !span_has(u.text, '"') && !span_has(u.text, '\\');
    if (ok)
        buf_printf(&s->agent, "\"%.*s\"",
                   SPAN_ARG(u.target.len == 1 && !span_ends(span_of(agent), "/") ? u.origin : u.text));
    buf_free(&text);
    return ok ||
           FAIL(err, "--signature-agent needs the https URL of the site that publishes the key, not '%s'",
                agent);
}

signer *signer_new(const char *key_file, const char *agent, error *err)
{
    signer *s = mem_zeroed(sizeof *s);
    if (!read_key(s, key_file, err) || (agent && !read_agent(s, agent, err))) {
        signer_free(s);
        return NULL;
    }
    name_key(s);
    return s;
}

void signer_free(signer *s)
{
    if (!s)
        return;
    EVP_PKEY_free(s->key);
    buf_free(&s->public_key);
    buf_free(&s->key_id);
    buf_free(&s->agent);
    free(s);
}

bool signer_make_key(const char *key_file, error *err)
{
    EVP_PKEY *key = mem_checked(EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"));
    BIO *text = mem_checked(BIO_new(BIO_s_mem()));
    char *bytes;
    PEM_write_bio_PrivateKey(text, key, NULL, NULL, 0, NULL, NULL);
    size_t len = (size_t)BIO_get_mem_data(text, &bytes);
    int fd = open(key_file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool ok = (fd >= 0 && file_write(fd, (span){bytes, len}) && fsync(fd) == 0) ||
              FAIL(err, "cannot write %s: %s", key_file, strerror(errno));
    if (fd >= 0)
        close(fd);
    BIO_free(text);
    EVP_PKEY_free(key);
    return ok;
}

json_t *signer_directory(const signer *s)
{
    return json_pack("{s[{sssssoso}]}", "keys", "kty", "OKP", "crv", "Ed25519", "kid",
                     json_text(buf_span(&s->key_id)), "x", json_text(buf_span(&s->public_key)));
}

static void add_signature(const signer *s, span message, buf *out)
{
    unsigned char signature[SIGNATURE_BYTES];
    size_t len = sizeof signature;
    EVP_MD_CTX *context = mem_checked(EVP_MD_CTX_new());
    if (!EVP_DigestSignInit(context, NULL, NULL, NULL, s->key) ||
        !EVP_DigestSign(context, signature, &len, (const unsigned char *)message.ptr, message.len))
        mem_exhausted();
    EVP_MD_CTX_free(context);
    buf_add_base64(out, (span){(const char *)signature, len});
}

void signer_add_headers(const signer *s, const url *u, usec wall, buf *out)
{
    char nonce[NONCE_BYTES];
    buf parameters = {0}, message = {0};
    long long now = wall / SECOND;
    arc4random_buf(nonce, sizeof nonce);
    buf_printf(&parameters,
               "(\"@authority\" "
               "\"signature-agent\");created=%lld;keyid=\"%.*s\";alg=\"ed25519\";expires=%lld;nonce=\"",
               now, SPAN_ARG(buf_span(&s->key_id)), now + LIFE_SECONDS);
    buf_add_base64(&parameters, (span){nonce, sizeof nonce});
    buf_add_text(&parameters, "\";tag=\"web-bot-auth\"");
    buf_printf(&message, "\"@authority\": %.*s\n\"signature-agent\": %.*s\n\"@signature-params\": %s",
               SPAN_ARG(span_after_last(u->origin, '/')), SPAN_ARG(buf_span(&s->agent)),
               buf_text(&parameters));
    buf_printf(out, "Signature-Agent: %.*s\r\nSignature-Input: sig1=%s\r\nSignature: sig1=:",
               SPAN_ARG(buf_span(&s->agent)), buf_text(&parameters));
    add_signature(s, buf_span(&message), out);
    buf_add_text(out, ":\r\n");
    buf_free(&parameters);
    buf_free(&message);
}
