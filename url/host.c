#include "url/host.h"

#include "base/address.h"

#include <libpsl.h>
#include <pthread.h>
#include <unicode/uidna.h>

/* Mapping can shrink a name, but no name this long could become one that DNS carries. */
#define MOST_IDNA_INPUT 2048
#define IPV6_PIECES 8

static pthread_once_t idna_once = PTHREAD_ONCE_INIT, suffixes_once = PTHREAD_ONCE_INIT;
static UIDNA *idna;
static psl_ctx_t *suffixes;

static void open_idna(void)
{
    UErrorCode status = U_ZERO_ERROR;
    idna = mem_checked(uidna_openUTS46(UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ |
                                           UIDNA_NONTRANSITIONAL_TO_ASCII | UIDNA_NONTRANSITIONAL_TO_UNICODE,
                                       &status));
}

static bool add_idna(span name, buf *out)
{
    /* The URL Standard turns off the checks on hyphens and lengths. */
    static const uint32_t allowed = UIDNA_ERROR_EMPTY_LABEL | UIDNA_ERROR_LABEL_TOO_LONG |
                                    UIDNA_ERROR_DOMAIN_NAME_TOO_LONG | UIDNA_ERROR_LEADING_HYPHEN |
                                    UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4;
    if (name.len > MOST_IDNA_INPUT)
        return false;
    pthread_once(&idna_once, open_idna);
    UErrorCode status = U_ZERO_ERROR;
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    int32_t room = 2 * MOST_IDNA_INPUT;
    int32_t len = uidna_nameToASCII_UTF8(idna, name.ptr, (int32_t)name.len, buf_room(out, (size_t)room), room,
                                         &info, &status);
    if (U_FAILURE(status) || (info.errors & ~allowed))
        return false;
    out->len += (size_t)len;
    return true;
}

static bool add_domain(span input, buf *out)
{
    buf decoded = {0};
    if (span_has(input, '%')) {
        buf_add_percent_decoded(&decoded, input);
        input = buf_span(&decoded);
    }
    bool ok = true;
    if (span_is_ascii(input))
        buf_add_lower(out, input);
    else
        ok = add_idna(input, out);
    buf_free(&decoded);
    return ok;
}

static bool has_forbidden(span domain)
{
    for (size_t i = 0; i < domain.len; i++) {
        char c = domain.ptr[i];
        if (!is_alnum(c) && c != '.' && ((unsigned char)c <= ' ' || strchr("#%/:<>?@[\\]^|\x7f", c)))
            return true;
    }
    return false;
}

/* Decimal, octal after "0", or hexadecimal after "0x". */
static bool parse_ipv4_number(span part, uint64_t *out)
{
    int radix = span_begins(part, "0x") ? 16 : span_begins(part, "0") ? 8 : 10;
    *out = 0;
    for (size_t i = radix == 16 ? 2 : 0; i < part.len; i++) {
        int digit = hex_value(part.ptr[i]);
        if (digit < 0 || digit >= radix)
            return false;
        *out = MIN(*out * (unsigned)radix + (unsigned)digit, UINT64_C(1) << 40);
    }
    return part.len > 0;
}

static span without_final_dot(span name)
{
    return span_first(name, name.len - (name.len > 1 && name.ptr[name.len - 1] == '.'));
}

static bool ends_in_number(span domain)
{
    span last = span_after_last(without_final_dot(domain), '.');
    uint64_t number;
    return span_is_digits(last) || parse_ipv4_number(last, &number);
}

static bool parse_ipv4(span text, uint64_t *address)
{
    text = without_final_dot(text);
    *address = 0;
    for (int bits = 32; bits; bits -= 8) {
        bool is_last = !span_has(text, '.');
        uint64_t number;
        if (!parse_ipv4_number(span_cut(&text, '.'), &number) || number >> (is_last ? bits : 8))
            return false;
        *address |= is_last ? number : number << (bits - 8);
        if (is_last)
            return true;
    }
    return false;
}

/* Not inet_ntop, which writes some addresses with a dotted tail. */
static void add_ipv6(const ip_address *address, buf *out)
{
    unsigned pieces[IPV6_PIECES];
    int gap = -1, gap_len = 1;
    for (int i = 0, run = 0; i < IPV6_PIECES; i++) {
        const unsigned char *pair = address->bytes + (ptrdiff_t)i * 2;
        pieces[i] = (unsigned)pair[0] << 8 | pair[1];
        run = pieces[i] ? 0 : run + 1;
        if (run > gap_len) {
            gap_len = run;
            gap = i + 1 - run;
        }
    }
    buf_add_char(out, '[');
    for (int i = 0; i < IPV6_PIECES; i += i == gap ? gap_len : 1) {
        if (i == gap)
            buf_add_text(out, i ? ":" : "::");
        else
            buf_printf(out, i + 1 < IPV6_PIECES ? "%x:" : "%x", pieces[i]);
    }
    buf_add_char(out, ']');
}

bool host_parse(span input, buf *out)
{
    if (span_starts(input, SPAN("["))) {
        ip_address address;
        if (!span_has(input, ':') || span_has(input, '\0') || !address_parse(input, &address))
            return false;
        add_ipv6(&address, out);
        return true;
    }
    size_t start = out->len;
    if (!add_domain(input, out))
        return false;
    span domain = span_after(buf_span(out), start);
    if (!domain.len || has_forbidden(domain))
        return false;
    if (!ends_in_number(domain))
        return true;
    uint64_t address;
    if (!parse_ipv4(domain, &address))
        return false;
    out->len = start;
    unsigned a = (unsigned)address;
    buf_printf(out, "%u.%u.%u.%u", a >> 24, a >> 16 & 255, a >> 8 & 255, a & 255);
    return true;
}

span host_site(span host)
{
    host = without_final_dot(host);
    span bare = span_after(host, 4);
    return span_starts(host, SPAN("www.")) && span_has(bare, '.') ? bare : host;
}

bool host_is_address(span host)
{
    return span_starts(host, SPAN("[")) || span_is_digits(span_after_last(host, '.'));
}

bool host_is_localhost(span host)
{
    return span_is(span_after_last(without_final_dot(host), '.'), "localhost");
}

static void load_suffixes(void)
{
    suffixes = mem_checked(psl_latest(NULL));
}

span host_domain(span host)
{
    host = host_site(host);
    if (host_is_address(host) || host.len > HOST_MOST_BYTES)
        return host;
    pthread_once(&suffixes_once, load_suffixes);
    char name[HOST_MOST_BYTES + 1];
    span_store(host, name, sizeof name);
    const char *domain = psl_registrable_domain(suffixes, name);
    return domain ? span_after(host, (size_t)(domain - name)) : host;
}
