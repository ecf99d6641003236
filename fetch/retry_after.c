#include "fetch/retry_after.h"

#include "base/headers.h"
#include "base/option.h"

#include <curl/curl.h>

static usec http_date(span value)
{
    char text[64];
    span_store(value, text, sizeof text);
    time_t seconds = curl_getdate(text, NULL);
    return MIN(seconds, NEVER / SECOND) * SECOND;
}

usec retry_after_of(span headers, usec wall)
{
    span value = headers_get(headers, "retry-after");
    usec wait;
    if (!value.len)
        return 0;
    if (!parse_duration(value, &wait)) {
        usec until = http_date(value), sent = http_date(headers_get(headers, "date"));
        wait = until - (sent > 0 ? sent : wall);
    }
    return MAX(MIN(wait, YEAR), 0);
}
