#include "dedup/keys.h"

#include "base/digest.h"
#include "url/host.h"
#include "url/shape.h"

#define SHORTEST_TOKEN 16

static host_id id_of(span name)
{
    sha256 digest = sha256_of(name);
    return wire_fixed_at(sha256_span(&digest), 0, sizeof(host_id));
}

host_id host_id_of(span host)
{
    return id_of(host_site(host));
}

host_id site_id_of(span site)
{
    return id_of(site);
}

host_id domain_id_of(span host)
{
    return id_of(host_domain(host));
}

host_id cached_host_id(name_cache *cache, span host)
{
    if (!span_equal(host, buf_span(&cache->name))) {
        buf_set(&cache->name, host);
        cache->host = host_id_of(host);
        cache->domain = 0;
    }
    return cache->host;
}

host_id cached_domain_id(name_cache *cache, span host)
{
    cached_host_id(cache, host);
    if (!cache->domain)
        cache->domain = domain_id_of(host);
    return cache->domain;
}

static bool looks_like_token(span value)
{
    for (size_t i = 0; i < value.len; i++)
        if (!is_alnum(value.ptr[i]) && value.ptr[i] != '-' && value.ptr[i] != '_')
            return false;
    unsigned changes = 0; /* Between digits and other characters: a slug has few, and noise has many. */
    for (size_t i = 1; i < value.len; i++)
        changes += is_digit(value.ptr[i]) != is_digit(value.ptr[i - 1]);
    return value.len >= SHORTEST_TOKEN && (changes >= 3 || !(span_has(value, '-') || span_has(value, '_')));
}

static bool is_noise(span name, span value)
{
    if (span_begins(name, "utm_") || span_begins(name, "aspsessionid"))
        return true;
    if (name.len >= 3 &&
        span_among(name,
                   "gclid gclsrc dclid gbraid wbraid gad_source srsltid fbclid msclkid yclid ttclid twclid "
                   "igshid mc_cid mc_eid mkt_tok _ga _gl _hsenc _hsmi jsessionid phpsessid cfid cftoken "
                   "oscsid zenid"))
        return true;
    /* These also name stories and conference sessions, so the value must look like a session's. */
    return value.len >= SHORTEST_TOKEN && looks_like_token(value) &&
           (span_among(name,
                       "sid ssid sess sessid sess_id session sessionid session_id session-id sessionkey") ||
            (span_is(name, "s") && value.len == 32));
}

static void add_with_upper_escapes(buf *out, span text)
{
    size_t start = out->len;
    buf_add(out, text);
    for (size_t i = start + span_index(text, '%'); i + 2 < out->len; i++)
        if (out->ptr[i] == '%' && hex_value(out->ptr[i + 1]) >= 0 && hex_value(out->ptr[i + 2]) >= 0)
            for (size_t digit = i + 1; digit <= i + 2; digit++)
                out->ptr[digit] = "0123456789ABCDEF"[hex_value(out->ptr[digit])];
}

/* Sessions hide in paths as ";jsessionid=..." and as ASP.NET's "/(S(...))/". */
static void add_path(buf *out, span path)
{
    for (bool last = false; !last;) {
        last = !span_has(path, '/');
        span segment = span_cut(&path, '/');
        if (span_begins(segment, "(S(") && span_ends(segment, "))"))
            continue;
        add_with_upper_escapes(out, span_cut(&segment, ';'));
        while (segment.len) {
            span parameter = span_cut(&segment, ';'), value = parameter, name = span_cut(&value, '=');
            if (!is_noise(name, value)) {
                buf_add_char(out, ';');
                add_with_upper_escapes(out, parameter);
            }
        }
        if (!last)
            buf_add_char(out, '/');
    }
}

/* Appends the URL less its tracking and session parameters, with one spelling of each escape. */
static void url_identity(const url *u, buf *out)
{
    buf_add(out, u->origin);
    add_path(out, u->path);
    char separator = '?';
    for (span rest = span_after(u->query, 1); rest.len;) {
        span pair = span_cut(&rest, '&'), value = pair, name = span_cut(&value, '=');
        if (pair.len && !is_noise(name, value)) {
            buf_add_char(out, separator);
            add_with_upper_escapes(out, pair);
            separator = '&';
        }
    }
    add_with_upper_escapes(out, u->route);
}

url_key url_key_in(host_id host, const url *u)
{
    buf identity = {0};
    bool is_own_identity =
        !u->query.len && !span_has(u->path, ';') && !span_has(u->target, '%') && !span_has(u->path, '(');
    if (!is_own_identity)
        url_identity(u, &identity);
    sha256 digest = sha256_of(is_own_identity ? u->text : buf_span(&identity));
    free(identity.ptr);
    url_key key;
    wire_set_fixed(key.bytes, host, sizeof host);
    memcpy(key.bytes + sizeof host, digest.bytes, URL_KEY_SIZE - sizeof host);
    return key;
}

url_key url_key_of(const url *u)
{
    return url_key_in(host_id_of(u->host), u);
}

bool url_has_key(span url_text, const url_key *key)
{
    url u;
    if (!url_view(url_text, &u))
        return false;
    url_key own = url_key_of(&u);
    return url_key_equal(&own, key);
}
