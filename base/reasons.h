/* base/reasons.h: why a URL is skipped, and why a request fails.
 * Records and messages hold the names, so rows may be added anywhere. */
#pragma once

#include "base/span.h"

#define SKIP_REASONS(X)                                                                                      \
    X(NONE, "", "")                                                                                          \
    X(SCOPE, "scope", "it is outside the crawl's scope (see --scope)")                                       \
    X(NOT_INCLUDED, "not-included", "it matches no --include pattern")                                       \
    X(EXCLUDED, "excluded", "it matches an --exclude pattern")                                               \
    X(BLOCKED, "blocked", "it is blocked (see tiptoe unblock)")                                              \
    X(DEPTH, "depth", "it is more links from a seed than --max-depth allows")                                \
    X(NOFOLLOW, "nofollow", "its only links are marked nofollow (see --follow-nofollow)")                    \
    X(SIGN_OUT, "sign-out", "it would sign the crawl's login out")                                           \
    X(ROBOTS, "robots", "robots.txt forbids it")                                                             \
    X(TYPE, "type", "its media type is not among --types")                                                   \
    X(FALLBACK, "fallback",                                                                                  \
      "the seed was a bare host; this form of it failed, and another was tried in its place")                \
    X(REDIRECTS, "redirects", "it comes after 20 redirects in a row")                                        \
    X(LENGTH, "length", "it is longer than 8 KiB")                                                           \
    X(TRAP_PATH, "trap-path", "its path repeats itself or never ends (see --allow-trap path)")               \
    X(TRAP_QUERY, "trap-query", "its query repeats itself or keeps growing (see --allow-trap query)")        \
    X(TRAP_CALENDAR, "trap-calendar", "a calendar led to a date far from today (see --allow-trap calendar)") \
    X(TRAP_FILTERS, "trap-filters",                                                                          \
      "it is one more combination of known filters (see --allow-trap filters)")                              \
    X(TRAP_HOSTS, "trap-hosts", "its domain keeps making new hosts or ports (see --allow-trap hosts)")       \
    X(TRAP_DUPLICATES, "trap-duplicates", "URLs like it keep giving duplicates (see --allow-trap duplicates)")

/* Whose fault a failure is decides what happens next. */
typedef enum {
    BLAME_NOBODY,  /* The request goes again, and no attempt is counted. */
    BLAME_ORIGIN,  /* No request got through. The origin is tried again and then parked; its URLs stay. */
    BLAME_NETWORK, /* The same, but our own network may be what is down. */
    BLAME_ATTEMPT, /* This URL is tried again, up to --retries times. */
    BLAME_URL,     /* Trying again would give the same. */
} blame;

#define FAILURES(X)                                                                                          \
    X(NONE, "", NOBODY, "")                                                                                  \
    X(WITHDRAWN, "withdrawn", NOBODY, "the request was taken back")                                          \
    X(CLOSED, "closed", NOBODY, "the server had closed a kept connection")                                   \
    X(COOKIES, "cookies", NOBODY, "the site may want its cookies back, so the request went again with them") \
    X(RESUMING, "resuming", NOBODY, "the download broke off, and went on from there")                        \
    X(RESOURCES, "resources", NOBODY, "this machine is out of file descriptors or disk space")               \
    X(NO_ADDRESS, "no-address", ORIGIN, "the name has no address")                                           \
    X(PRIVATE, "private", ORIGIN, "its address is not public (use --allow-private to crawl it)")             \
    X(REFUSED, "refused", ORIGIN, "the connection was refused")                                              \
    X(TLS, "tls", ORIGIN, "the TLS handshake failed")                                                        \
    X(RENEGOTIATION, "renegotiation", ORIGIN,                                                                \
      "its TLS lacks secure renegotiation (RFC 5746), which is unsafe; only its owner can mend that")        \
    X(CERTIFICATE, "certificate", ORIGIN, "its certificate is not trusted (see --ca-file)")                  \
    X(PROXY, "proxy", NETWORK, "the proxy cannot be reached, or would not pass the request on")              \
    X(DNS, "dns", NETWORK, "the DNS server gave no answer")                                                  \
    X(UNREACHABLE, "unreachable", NETWORK, "it cannot be reached")                                           \
    X(TIMEOUT, "timeout", ATTEMPT, "the reply took longer than --timeout")                                   \
    X(BROKEN, "broken", ATTEMPT, "the reply was cut short or is not HTTP")                                   \
    X(PARTIAL, "partial", ATTEMPT, "the server sent only a part of it")                                      \
    X(CHALLENGE, "challenge", ATTEMPT,                                                                       \
      "the site answers with a bot challenge; only its owner can let the crawler in (see --contact and "     \
      "--sign-key)")                                                                                         \
    X(SIGNED_OUT, "signed-out", ATTEMPT,                                                                     \
      "the site asks for a login again; sign in, and run the crawl with the new cookies or credentials")     \
    X(STATUS, "status", ATTEMPT, "the server answered with an error")                                        \
    X(CODING, "coding", ATTEMPT, "the body is not in the coding that its header names")                      \
    X(SENT_AWAY, "sent-away", URL,                                                                           \
      "a stored page now redirects to the home page or another host, as when a login has ended")             \
    X(BLANK, "blank", URL, "the server sent an empty body in the place of a page")                           \
    X(RENDER, "render", URL, "its scripts could not be run to their end")                                    \
    X(DAMAGED, "damaged", URL, "what was stored of it was damaged on disk")                                  \
    X(TOO_LARGE, "too-large", URL, "the reply is larger than --max-size")

#define SKIP_AS_ENUM(id, name, help) SKIP_##id,
typedef enum { SKIP_REASONS(SKIP_AS_ENUM) SKIP_COUNT } skip_reason;

#define FAILURE_AS_ENUM(id, name, blame, help) FAILURE_##id,
typedef enum { FAILURES(FAILURE_AS_ENUM) FAILURE_COUNT } failure;

const char *skip_name(skip_reason reason);
const char *skip_help(skip_reason reason);
skip_reason skip_by_name(span name); /* SKIP_NONE if there is none. */

const char *failure_name(failure f);
const char *failure_help(failure f);
blame failure_blame(failure f);
failure failure_by_name(span name); /* FAILURE_NONE if there is none. */

static inline bool failure_is_unreached(failure f)
{
    return failure_blame(f) == BLAME_ORIGIN || failure_blame(f) == BLAME_NETWORK;
}

/* The reply was something else in the page's place. */
static inline bool failure_is_stand_in(failure f)
{
    return f == FAILURE_CHALLENGE || f == FAILURE_SIGNED_OUT;
}

static inline bool status_is_success(int status)
{
    return status >= 200 && status < 300;
}

static inline bool status_is_redirect(int status)
{
    return (status >= 300 && status <= 303) || status == 307 || status == 308;
}

static inline bool status_is_overload(int status)
{
    return status == 429 || status == 503;
}

static inline bool status_is_transient(int status)
{
    return status == 408 || status == 429 || status >= 500;
}
