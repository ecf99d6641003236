#include "parser/seed.h"

#include "url/host.h"

span seed_trim(span text)
{
    static const char *const blanks[] = {"\xc2\xa0",     "\xe2\x80\x8b", "\xef\xbb\xbf",
                                         "\xe2\x80\xaf", "\xe3\x80\x80", "\x1a"};
    static const char *const pairs[][2] = {
        {"\"", "\""}, {"'", "'"}, {"<", ">"}, {"\xe2\x80\x9c", "\xe2\x80\x9d"}};
    for (size_t was = SIZE_MAX; (text = span_trim(text)).len < was;) {
        was = text.len;
        if (was && is_alnum(text.ptr[0]) && text.ptr[was - 1] > ' ' &&
            (unsigned char)text.ptr[was - 1] < 0x80)
            break;
        for (size_t i = 0; i < COUNT_OF(blanks); i++) {
            text = span_after(text, span_begins(text, blanks[i]) ? strlen(blanks[i]) : 0);
            text.len -= span_ends(text, blanks[i]) ? strlen(blanks[i]) : 0;
        }
        for (size_t i = 0; i < COUNT_OF(pairs); i++) {
            span inner = span_after(text, strlen(pairs[i][0]));
            if (span_begins(text, pairs[i][0]) && span_ends(inner, pairs[i][1]))
                text = span_first(inner, inner.len - strlen(pairs[i][1]));
        }
    }
    return text;
}

static bool is_dns_name(span host)
{
    for (size_t i = 0; i < host.len; i++)
        if (!is_alnum(host.ptr[i]) && !strchr("-._", host.ptr[i]))
            return false;
    return host.ptr[0] != '.' && !memmem(host.ptr, host.len, "..", 2);
}

/* Any word or number is a host to the URL parser, so one without a scheme must look the part. */
static bool is_plausible_bare(span input, const url *u)
{
    span rest = input, authority = span_cut(&rest, '/');
    if (!authority.len || span_has(authority, '@'))
        return false;
    if (host_is_address(u->host))
        return span_starts(input, u->host);
    span site = host_site(u->host), ending = span_after_last(site, '.');
    return host_is_localhost(site) || (ending.len < site.len && ending.len >= 2 && is_letter(ending.ptr[0]));
}

const char *seed_parse(span input, buf *text, seed *out)
{
    *out = (seed){0};
    text->len = 0;
    input = seed_trim(input);
    if (!is_utf8(input))
        return "is not UTF-8: save the file as UTF-8";
    url u;
    url_result result = url_parse_typed(input, text, &out->guessed);
    if (result == URL_OTHER_SCHEME)
        return "is not an http or https URL";
    if (result != URL_OK || !url_view(buf_span(text), &u) ||
        (!host_is_address(u.host) && !is_dns_name(u.host)) || (out->guessed && !is_plausible_bare(input, &u)))
        return "is not a URL or a domain name";
    if (text->len > URL_MOST_BYTES || u.host.len > HOST_MOST_BYTES)
        return "is too long: a URL may have 8 KiB, and its host 253 characters";
    out->url = buf_span(text);
    return NULL;
}
