#include "frontier/freshness.h"

#include "base/headers.h"

#include <time.h>

static usec seconds_in(span text)
{
    uint64_t seconds;
    return span_to_number(span_trim(text), &seconds) ? (usec)MIN(seconds, YEAR / SECOND) * SECOND : 0;
}

/* One that cannot be read lies in the past. */
static usec date_in(span text)
{
    char copy[64];
    struct tm parts = {0};
    span_store(text, copy, sizeof copy);
    return strptime(copy, "%a, %d %b %Y %H:%M:%S", &parts) ? (usec)timegm(&parts) * SECOND : 0;
}

static usec lifetime_of(span response)
{
    usec lifetime = FRESHNESS_UNSTATED;
    for (span rest = response, value; headers_find(&rest, "cache-control", &value);) {
        for (span word; (word = span_word(&value)).len;) {
            span name = span_cut(&word, '=');
            if (span_among(name, "no-store no-cache") && !word.len)
                return 0;
            lifetime = span_is(name, "max-age") ? seconds_in(word) : lifetime;
        }
    }
    span expires = headers_get(response, "expires");
    usec sent = date_in(headers_get(response, "date"));
    return lifetime == FRESHNESS_UNSTATED && expires.len ? (sent ? MAX(date_in(expires) - sent, 0) : 0)
                                                         : lifetime;
}

usec freshness_of(span response)
{
    usec lifetime = lifetime_of(response);
    return lifetime <= 0 ? lifetime : MAX(lifetime - seconds_in(headers_get(response, "age")), 0);
}

bool suits_request(span response, span its_request, span request)
{
    for (span rest = response, names; headers_find(&rest, "vary", &names);) {
        for (span word; (word = span_word(&names)).len;) {
            char name[64];
            span_store(word, name, sizeof name);
            span value = headers_get(request, name);
            if (span_is(word, "*") || (value.len && !span_equal(value, headers_get(its_request, name))))
                return false;
        }
    }
    return true;
}
