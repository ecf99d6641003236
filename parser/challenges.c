#include "parser/challenges.h"

#include "base/headers.h"
#include "parser/formats.h"

#include <assert.h>
#include <pthread.h>

#define MOST_PAGE_BYTES (512 * KIB)
/* A page with more to read is about a challenge, or has one in a form. Not counting white space. */
#define MOST_TEXT_BYTES 2000

/* These firms put scripts into ordinary pages too, so a sign must be one that only the challenge has. */
static const struct {
    const char *name;
    const char *header, *values;
    const char *code, *more_code; /* In a script or an attribute, where an article would not quote it. */
    size_t most_bytes;
    bool is_blank;        /* It has no text at all. */
    const char *location; /* Where a redirect to it leads. */
} signs[] = {
    {"Cloudflare", "cf-mitigated", "challenge", "_cf_chl_opt"},
    {"Cloudflare", .code = "cf-browser-verification"},
    {"AWS WAF", "x-amzn-waf-action", "challenge captcha", "gokuProps", "awsWaf"},
    {"Anubis", .code = "anubis_challenge", .location = "/.within.website/"},
    {"Anubis", .code = "/.within.website/x/cmd/anubis/"},
    {"go-away", .code = "/git/go-away/"},
    {"SiteGround", "sg-captcha", "challenge", "/.well-known/sgcaptcha/",
     .location = "/.well-known/sgcaptcha/"},
    {"SiteGround", .code = "/.well-known/captcha/", .most_bytes = KIB},
    {"Vercel", "x-vercel-mitigated", "challenge", "Vercel Security Checkpoint"},
    {"Imperva", .code = "/_Incapsula_Resource?", "incident_id"},
    {"Imperva", .code = "/_Incapsula_Resource?", "noindex", 2 * KIB, true},
    {"Imperva", .code = "Pardon Our Interruption", "reese"},
    {"DataDome", .code = "captcha-delivery.com/c.js", .location = "captcha-delivery.com/"},
    {"DataDome", .code = "captcha-delivery.com/i.js"},
    {"DataDome", .code = "captcha-delivery.com", .most_bytes = 4 * KIB},
    {"HUMAN", .code = "px-captcha", "_pxAppId"},
    {"Akamai", .code = "sec-if-cpt-container"},
    {"Akamai", .code = "/_sec/cp_challenge/"},
    {"Akamai", .code = "bm-verify", .most_bytes = 8 * KIB},
    {"Kasada", .code = "window.KPSDK", "/ips.js", 4 * KIB},
    {"F5", .code = "\"bobcmn\"", "support ID"},
    {"F5", .code = "Request Rejected", "support ID is", KIB},
    {"LiteSpeed", .code = "lsrecaptcha-form"},
    {"Fastly", .code = "/_fs-ch-", "Client Challenge"},
    {"Sucuri", .code = "sucuri_cloudproxy_js"},
    {"DDoS-Guard", .code = "/ddos-guard/js-challenge/"},
    {"Imunify360", .code = "wsidchk", .location = "wsidchk="},
    {"Imunify360", .code = "One moment, please", "request is being verified"},
    {"Radware", .code = "Radware Bot Manager Captcha", .location = "//validate.perfdrive.com/"},
    {"Bunny Shield", .code = "/.bunny-shield/", "challenge"},
    {"SafeLine", .code = "/.safeline/", "challenge"},
    {"Reblaze", .code = "window.rbzns", "winsocks"},
    {"Alibaba Cloud", .code = "acw_sc__v2", "arg1"},
    {"testcookie", .code = "slowAES.decrypt", "document.cookie"},
};

static bool holds(span text, const char *sign)
{
    return memmem(text.ptr, text.len, sign, strlen(sign));
}

const char *challenge_in_headers(span headers)
{
    for (span name, value; headers_next(&headers, &name, &value);) {
        bool is_location = span_is(name, "location");
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            if (is_location
                    ? signs[i].location && holds(value, signs[i].location)
                    : signs[i].header && span_is(name, signs[i].header) && span_among(value, signs[i].values))
                return signs[i].name;
    }
    return NULL;
}

/* One search for all the signs. It looks at each aligned group of four bytes, and one of those lies within
 * the first seven bytes of any sign. */
#define GROUP_BYTES sizeof(uint32_t)
#define GROUP_HASH_BITS 12

static uint64_t signs_with_group[1 << GROUP_HASH_BITS]; /* A bit for each. */
static_assert(COUNT_OF(signs) <= 64, "a sign needs a bit");

static size_t hash_of_group(const char *at)
{
    uint32_t group;
    memcpy(&group, at, sizeof group);
    return group * UINT32_C(2654435761) >> (32 - GROUP_HASH_BITS);
}

static void index_signs(void)
{
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        assert(strlen(signs[i].code) >= 2 * GROUP_BYTES - 1);
        for (size_t offset = 0; offset < GROUP_BYTES; offset++)
            signs_with_group[hash_of_group(signs[i].code + offset)] |= UINT64_C(1) << i;
    }
}

static bool holds_any_sign(span text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_signs);
    for (size_t at = 0; at + GROUP_BYTES <= text.len; at += GROUP_BYTES)
        for (uint64_t some = signs_with_group[hash_of_group(text.ptr + at)]; some; some &= some - 1)
            for (size_t back = 0; back < GROUP_BYTES && back <= at; back++) {
                const char *sign = signs[__builtin_ctzll(some)].code;
                if (text.ptr[at - back] == sign[0] && span_starts(span_after(text, at - back), span_of(sign)))
                    return true;
            }
    return false;
}

/* Links and most <meta> only name things, as one does that readies a connection to a firm. */
static bool acts(const tag *t)
{
    if (t->kind == TAG_LINK)
        return !span_among(tag_attribute(t, "rel"), "preconnect dns-prefetch");
    return t->kind == TAG_META ? span_is(tag_attribute(t, "http-equiv"), "refresh") : t->kind != TAG_A;
}

static void add_code(const document *doc, buf *out)
{
    tag_scanner scanner;
    tags_start(&scanner, doc->body, SCAN_FASTEST);
    scanner.every_tag = true;
    for (tag t; tags_next(&scanner, &t);) {
        if (acts(&t))
            buf_add(out, t.attributes);
        if (t.kind == TAG_SCRIPT || t.kind == TAG_TITLE)
            buf_add(out, t.content);
    }
}

const char *challenge_in_page(const document *doc)
{
    buf text = {0}, code = {0};
    const char *name = NULL;
    if (doc->body.len > MOST_PAGE_BYTES || !holds_any_sign(doc->body))
        return NULL;
    html_add_bare_text(doc, &text);
    if (text.len <= MOST_TEXT_BYTES)
        add_code(doc, &code);
    for (size_t i = 0; !name && code.len && i < COUNT_OF(signs); i++)
        if ((!signs[i].is_blank || !text.len) &&
            (!signs[i].most_bytes || doc->body.len <= signs[i].most_bytes) &&
            holds(buf_span(&code), signs[i].code) &&
            (!signs[i].more_code || span_search(doc->body, signs[i].more_code) < doc->body.len))
            name = signs[i].name;
    buf_free(&text);
    buf_free(&code);
    return name;
}
