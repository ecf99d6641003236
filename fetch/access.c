#include "fetch/access.h"

#include "base/charset.h"
#include "base/digest.h"
#include "base/file.h"
#include "url/host.h"
#include "url/host_pattern.h"

#include <errno.h>
#include <pthread.h>

#define MOST_COOKIE_FILE_BYTES (16 * MIB)
#define COOKIE_FIELDS 6 /* The value, which is the seventh, may be missing. */

struct access_rules {
    char *proxies[2]; /* For http and for https. */
    const char *no_proxy;
    bool allow_private;
    signer *signer;
    pthread_mutex_t lock;
    json_t *renewed; /* By site. */
    json_t *cookies; /* By domain, a list of lines. */
};

static const char *first_variable(const char *const *names)
{
    for (; *names; names++)
        if (getenv(*names) && *getenv(*names))
            return getenv(*names);
    return NULL;
}

/* A SOCKS proxy is given the address that we have checked, and not the name. */
static bool read_proxy(access_rules *a, bool https, const char *given, error *err)
{
    static const char *const variables[][5] = {{"http_proxy", "all_proxy", "ALL_PROXY"},
                                               {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}};
    span text = span_of(given ? given : first_variable(variables[https]));
    if (!text.len || span_is(text, "none"))
        return true;
    size_t end = span_search(text, "://");
    span scheme = end < text.len ? span_first(text, end) : SPAN("http");
    if (!span_among(scheme, "http https socks5 socks5h"))
        return FAIL(err, "a proxy is http://, https:// or socks5://, not %.*s://", SPAN_ARG(scheme));
    buf proxy = {0};
    buf_add(&proxy, span_is(scheme, "socks5h") && !a->allow_private ? SPAN("socks5") : scheme);
    buf_printf(&proxy, "://%.*s", SPAN_ARG(end < text.len ? span_after(text, end + 3) : text));
    a->proxies[https] = (char *)buf_text(&proxy);
    return true;
}

static bool read_cookie(access_rules *a, span line)
{
    span rest = span_after(line, span_begins(line, "#HttpOnly_") ? 10 : 0);
    if (!span_trim(rest).len || rest.ptr[0] == '#')
        return true;
    size_t tabs = 0;
    for (size_t i = 0; i < rest.len; i++)
        tabs += rest.ptr[i] == '\t';
    span domain = span_cut(&rest, '\t');
    buf site = {0};
    bool ok =
        tabs + 1 >= COOKIE_FIELDS && host_parse_typed(span_after(domain, span_begins(domain, ".")), &site);
    if (ok && !json_object_get(a->cookies, buf_text(&site)))
        json_put(a->cookies, site.ptr, json_array());
    if (ok)
        json_array_append_new(json_object_get(a->cookies, site.ptr), json_text(line));
    buf_free(&site);
    return ok;
}

static bool read_cookies(access_rules *a, const char *path, error *err)
{
    buf file = {0};
    bool ok = file_read_path(path, MOST_COOKIE_FILE_BYTES, &file) ||
              FAIL(err, "cannot read %s: %s", path, strerror(errno));
    span rest = buf_span(&file);
    charset_take_bom(&rest);
    for (unsigned number = 1; ok && rest.len; number++)
        ok = read_cookie(a, span_line(&rest)) || FAIL(err,
                                                      "%s:%u: expected a cookies.txt in the Netscape format, "
                                                      "with seven fields and tabs between them",
                                                      path, number);
    buf_free(&file);
    return ok && (json_object_size(a->cookies) || FAIL(err, "%s holds no cookie", path));
}

access_rules *access_new(const settings *s, error *err)
{
    access_rules *a = mem_zeroed(sizeof *a);
    *a = (access_rules){.no_proxy = first_variable((const char *const[]){"no_proxy", "NO_PROXY", NULL}),
                        .allow_private = s->allow_private,
                        .renewed = json_object(),
                        .cookies = json_object()};
    pthread_mutex_init(&a->lock, NULL);
    if (read_proxy(a, false, s->proxy, err) && read_proxy(a, true, s->proxy, err) &&
        (!s->cookies || read_cookies(a, s->cookies, err)) &&
        (!s->sign_key || (a->signer = signer_new(s->sign_key, s->signature_agent, err))))
        return a;
    access_free(a);
    return NULL;
}

void access_free(access_rules *a)
{
    if (!a)
        return;
    free(a->proxies[0]);
    free(a->proxies[1]);
    json_decref(a->cookies);
    signer_free(a->signer);
    json_decref(a->renewed);
    pthread_mutex_destroy(&a->lock);
    free(a);
}

const char *access_proxy_for(const access_rules *a, bool https, span host)
{
    for (span rest = span_of(a->no_proxy), name; a->proxies[https] && (name = span_word(&rest)).len;) {
        char pattern[HOST_MOST_BYTES + 4];
        name = span_after(name, span_begins(name, "*.") ? 2 : span_begins(name, "."));
        snprintf(pattern, sizeof pattern, "*.%.*s", SPAN_ARG(span_first(name, HOST_MOST_BYTES)));
        if (span_is(name, "*") || host_pattern_matches(span_of(pattern), host))
            return NULL;
    }
    return a->proxies[https];
}

bool access_leaves_name_to_proxy(const access_rules *a, span name, ip_address *stand_in)
{
    for (int https = 0; https < 2; https++) {
        const char *proxy = access_proxy_for(a, https, name);
        if (a->allow_private && proxy && !span_begins(span_of(proxy), "socks5:")) {
            uint64_t hash = hash_of(name, 0);
            *stand_in = (ip_address){{0x01}}; /* 100::/64 is for traffic to be discarded. */
            memcpy(stand_in->bytes + 8, &hash, sizeof hash);
            return true;
        }
    }
    return false;
}

/* libcurl matches each cookie's domain, path and Secure itself. This only spares it the others. */
bool access_give_cookies(const access_rules *a, span host, CURL *easy)
{
    bool has_any = false;
    const char *line;
    for (span domain = host_site(host); json_object_size(a->cookies) && domain.len; span_cut(&domain, '.')) {
        EACH_TEXT (json_object_getn(a->cookies, domain.ptr, domain.len), line) {
            curl_easy_setopt(easy, CURLOPT_COOKIELIST, line);
            has_any = true;
        }
    }
    return has_any;
}

void access_keep_renewed(access_rules *a, span host, const json_t *cookies)
{
    span site = host_site(host);
    pthread_mutex_lock(&a->lock);
    json_object_setn_new_nocheck(a->renewed, site.ptr, site.len, json_deep_copy(cookies));
    pthread_mutex_unlock(&a->lock);
}

json_t *access_get_renewed(access_rules *a, span host)
{
    span site = host_site(host);
    pthread_mutex_lock(&a->lock);
    json_t *cookies = json_deep_copy(json_object_getn(a->renewed, site.ptr, site.len));
    pthread_mutex_unlock(&a->lock);
    return cookies;
}

const signer *access_signer(const access_rules *a)
{
    return a->signer;
}
