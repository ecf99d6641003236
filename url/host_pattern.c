#include "url/host_pattern.h"

#include "url/host.h"
#include "url/url.h"

bool host_parse_typed(span input, buf *out)
{
    buf text = {0};
    bool guessed;
    url u;
    bool ok = url_parse_typed(input, &text, &guessed) == URL_OK && url_view(buf_span(&text), &u) &&
              !span_has(u.host, '*');
    if (ok)
        buf_add(out, host_site(u.host));
    buf_free(&text);
    return ok;
}

bool host_pattern_parse(span input, buf *out)
{
    span star = span_first(input, span_begins(input, "*.") ? 2 : 0);
    buf_add(out, star);
    return host_parse_typed(span_after(input, star.len), out);
}

bool host_pattern_matches(span pattern, span site)
{
    if (!span_begins(pattern, "*."))
        return span_equal(pattern, site);
    span dotted = span_after(pattern, 1);
    return span_equal(span_after(dotted, 1), site) ||
           (site.len > dotted.len && span_equal(span_after(site, site.len - dotted.len), dotted));
}
