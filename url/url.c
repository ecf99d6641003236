#include "url/url.h"

#include "url/host.h"

enum { IN_PATH = 1, IN_QUERY = 2, ENDS_SEGMENT = 4 };

/* What cannot be copied as it is. Controls, spaces and bytes past ASCII never can. */
static const unsigned char special[128] = {
    ['"'] = IN_PATH | IN_QUERY,
    ['<'] = IN_PATH | IN_QUERY,
    ['>'] = IN_PATH | IN_QUERY,
    ['\''] = IN_QUERY,
    ['^'] = IN_PATH,
    ['`'] = IN_PATH,
    ['{'] = IN_PATH,
    ['}'] = IN_PATH,
    ['/'] = ENDS_SEGMENT,
    ['\\'] = ENDS_SEGMENT,
};

static inline bool is_plain(char c, unsigned where)
{
    unsigned char byte = (unsigned char)c;
    return byte > ' ' && byte < 0x7f && !(special[byte] & where);
}

static bool is_slash(char c)
{
    return c == '/' || c == '\\';
}

static bool starts_with_slash(span s)
{
    return s.len && is_slash(s.ptr[0]);
}

/* Copies and escapes up to the end, or to a character that ends a segment if `where` says so. */
static span add_escaped(buf *out, span in, unsigned where)
{
    for (;;) {
        size_t plain = 0;
        while (plain < in.len && is_plain(in.ptr[plain], where))
            plain++;
        buf_add(out, span_first(in, plain));
        in = span_after(in, plain);
        if (!in.len || ((where & ENDS_SEGMENT) && is_slash(in.ptr[0])))
            return in;
        buf_add_percent(out, (unsigned char)in.ptr[0]);
        in = span_after(in, 1);
    }
}

/* 1 for ".", 2 for "..", in any spelling; otherwise 0. */
static int dots_in(span segment)
{
    if (!segment.len || (segment.ptr[0] != '.' && segment.ptr[0] != '%'))
        return 0;
    return span_among(segment, ". %2e") ? 1 : span_among(segment, ".. .%2e %2e. %2e%2e") ? 2 : 0;
}

/* *out ends in a slash, and its path begins at `root`. */
static void add_path(buf *out, size_t root, span in)
{
    for (;;) {
        size_t start = out->len;
        in = add_escaped(out, in, IN_PATH | ENDS_SEGMENT);
        int dots = dots_in(span_after(buf_span(out), start));
        if (dots)
            out->len = start;
        if (dots == 2 && start > root + 1)
            for (out->len--; out->ptr[out->len - 1] != '/';)
                out->len--;
        if (!in.len)
            return;
        if (!dots)
            buf_add_char(out, '/');
        in = span_after(in, 1);
    }
}

static void add_query(buf *out, span query, const charset *encoding)
{
    if (!encoding || span_is_ascii(query)) {
        add_escaped(out, query, IN_QUERY);
        return;
    }
    buf encoded = {0};
    charset_encode_query(encoding, query, &encoded);
    add_escaped(out, buf_span(&encoded), IN_QUERY);
    buf_free(&encoded);
}

static uint16_t default_port(bool https)
{
    return https ? 443 : 80;
}

static void add_port(buf *out, bool https, uint64_t port)
{
    if (port != default_port(https))
        buf_printf(out, ":%u", (unsigned)port);
}

static bool split_port(span authority, bool https, span *host, uint64_t *port)
{
    size_t skip = span_starts(authority, SPAN("[")) ? span_index(authority, ']') : 0;
    *host = span_first(authority, skip + span_index(span_after(authority, skip), ':'));
    span digits = span_after(authority, host->len + 1);
    *port = default_port(https);
    return !digits.len || (span_to_number(digits, port) && *port <= UINT16_MAX);
}

/* Takes the authority out of *in, and writes the origin. */
static bool add_authority(buf *out, bool https, span *in)
{
    while (starts_with_slash(*in))
        *in = span_after(*in, 1);
    size_t len = 0;
    while (len < in->len && !is_slash(in->ptr[len]))
        len++;
    span authority = span_after_last(span_first(*in, len), '@'), host;
    *in = span_after(*in, len);
    uint64_t port;
    buf_add_text(out, https ? "https://" : "http://");
    if (!split_port(authority, https, &host, &port) || !host_parse(host, out))
        return false;
    add_port(out, https, port);
    return true;
}

static span scheme_of(span in)
{
    if (!in.len || !is_letter(in.ptr[0]))
        return SPAN("");
    size_t len = 1;
    while (len < in.len &&
           (is_alnum(in.ptr[len]) || in.ptr[len] == '+' || in.ptr[len] == '-' || in.ptr[len] == '.'))
        len++;
    return span_first(in, len < in.len && in.ptr[len] == ':' ? len : 0);
}

static span folder_of(span path)
{
    return span_first(path, path.len - span_after_last(path, '/').len);
}

static url_result parse_clean(span in, const url *base, const charset *encoding, buf *out)
{
    span scheme = scheme_of(in);
    bool https = scheme.len ? span_is(scheme, "https") : base && base->https;
    if (scheme.len && !https && !span_is(scheme, "http"))
        return URL_OTHER_SCHEME;
    if (!scheme.len && !base)
        return URL_INVALID;
    in = span_after(in, scheme.len ? scheme.len + 1 : 0);
    span path = span_first(in, span_index(in, '?')), query = span_after(in, path.len);

    bool has_authority =
        !base || base->https != https || (starts_with_slash(path) && starts_with_slash(span_after(path, 1)));
    if (!has_authority)
        buf_add(out, base->origin);
    else if (!add_authority(out, https, &path))
        return URL_INVALID;

    size_t root = out->len;
    if (has_authority || starts_with_slash(path)) {
        buf_add_char(out, '/');
        add_path(out, root, span_after(path, 1));
    } else if (path.len) {
        buf_add(out, folder_of(base->path));
        add_path(out, root, path);
    } else {
        buf_add(out, query.len ? base->path : url_request_target(base));
    }
    add_query(out, query, encoding);
    return URL_OK;
}

static bool has_control(span s)
{
    unsigned char least = 0xff;
    for (size_t i = 0; i < s.len; i++)
        least = MIN(least, (unsigned char)s.ptr[i]);
    return least < ' ';
}

url_result url_parse(span input, const url *base, const charset *encoding, buf *out)
{
    while (input.len && (unsigned char)input.ptr[0] <= ' ')
        input = span_after(input, 1);
    while (input.len && (unsigned char)input.ptr[input.len - 1] <= ' ')
        input.len--;
    input = span_first(input, span_index(input, '#'));

    buf joined = {0};
    if (has_control(input)) {
        for (size_t i = 0; i < input.len; i++)
            if (input.ptr[i] != '\t' && input.ptr[i] != '\n' && input.ptr[i] != '\r')
                buf_add_char(&joined, input.ptr[i]);
        input = buf_span(&joined);
    }
    size_t start = out->len;
    url_result result = parse_clean(input, base, encoding, out);
    if (result != URL_OK)
        out->len = start;
    free(joined.ptr);
    return result;
}

void url_add_route(span input, buf *out)
{
    span rest = span_trim(span_after(input, span_index(input, '#') + 1)), route = span_cut(&rest, '#');
    /* The empty route is the page itself. */
    if ((!span_begins(route, "/") && !span_begins(route, "!")) || span_among(route, "/ ! !/"))
        return;
    buf_add_char(out, '#');
    add_escaped(out, route, IN_QUERY);
}

url_result url_parse_typed(span input, buf *out, bool *guessed)
{
    input = span_trim(input);
    span scheme = scheme_of(input), rest = span_after(input, scheme.len + 1);
    bool is_port = span_is_digits(span_cut(&rest, '/')); /* example.com:8080 has no scheme. */
    *guessed = !scheme.len || (is_port && !span_among(scheme, "http https tel"));
    if (!*guessed)
        return url_parse(input, NULL, NULL, out);
    buf whole = {0};
    buf_add_text(&whole, "https://");
    buf_add(&whole, input);
    url_result result = url_parse(buf_span(&whole), NULL, NULL, out);
    buf_free(&whole);
    return result;
}

bool url_view(span text, url *out)
{
    *out = (url){.text = text, .https = span_starts(text, SPAN("https://"))};
    if (!out->https && !span_starts(text, SPAN("http://")))
        return false;
    span rest = span_after(text, out->https ? 8 : 7), authority = span_first(rest, span_index(rest, '/'));
    out->target = span_after(rest, authority.len);
    out->origin = span_first(text, text.len - out->target.len);
    span asked = span_first(out->target, span_index(out->target, '#'));
    out->route = span_after(out->target, asked.len);
    out->path = span_first(asked, span_index(asked, '?'));
    out->query = span_after(asked, out->path.len);
    uint64_t port;
    bool has_port = split_port(authority, out->https, &out->host, &port);
    out->port = (uint16_t)port;
    return has_port && out->host.len && out->path.len;
}
