#include "dashboard/guard.h"

#include "base/digest.h"
#include "base/headers.h"
#include "url/host.h"

#include <netinet/in.h>
#include <openssl/crypto.h>
#include <unistd.h>

static bool is_same_secret(span a, span b)
{
    sha256 theirs = sha256_of(a), ours = sha256_of(b);
    return CRYPTO_memcmp(theirs.bytes, ours.bytes, SHA256_SIZE) == 0;
}

static json_t *ticket_for(const request *r, usec time)
{
    buf text = {0};
    buf_printf(&text, "%lld %s", (long long)(time / MINUTE), r->config->token ? r->config->token : "");
    sha256 digest = sha256_of(buf_span(&text));
    text.len = 0;
    buf_add_hex(&text, sha256_span(&digest));
    json_t *ticket = json_text(buf_span(&text));
    buf_free(&text);
    return ticket;
}

json_t *guard_make_ticket(const request *r)
{
    return ticket_for(r, clock_steady());
}

static bool has_ticket_of(const request *r, usec time)
{
    json_t *ticket = ticket_for(r, time);
    bool has = is_same_secret(span_of(request_parameter(r, "ticket")), json_span(ticket));
    json_decref(ticket);
    return has;
}

/* Never by a cookie, which a browser would send to every port of the host. */
static bool knows_token(const request *r, const char *path)
{
    span authorization = span_of(request_header(r, "Authorization")), token = span_of(r->config->token);
    return (span_begins(authorization, "Bearer ") && is_same_secret(span_after(authorization, 7), token)) ||
           is_same_secret(span_of(request_parameter(r, "token")), token) ||
           (strcmp(path, DOWNLOAD_PATH) == 0 &&
            (has_ticket_of(r, clock_steady()) || has_ticket_of(r, clock_steady() - MINUTE)));
}

/* A site on the web can point a name of its own at this machine, and would then count as our origin. It
 * cannot know a token, so with one any name will do, such as a proxy's. */
static bool has_our_name(const request *r)
{
    span host = span_of(request_header(r, "Host"));
    span name = span_first(host, span_begins(host, "[") ? span_index(host, ']') + 1 : span_index(host, ':'));
    ip_address address;
    return address_parse(name, &address) || host_is_localhost(name);
}

static bool has_our_origin(const request *r)
{
    span origin = span_of(request_header(r, "Origin")), site = span_of(request_header(r, "Sec-Fetch-Site"));
    /* A form on another site can send no JSON, so an old browser that names no origin is caught by the type.
     */
    return (!origin.len || span_is(site, "same-origin") ||
            span_is(span_after(origin, span_search(origin, "://") + 3), request_header(r, "Host"))) &&
           (!site.len || span_among(site, "same-origin none")) &&
           span_is(media_type_of(span_of(request_header(r, "Content-Type"))), "application/json");
}

/* Loopback is open to every user of the machine, and the kernel's table of sockets says whose one is. */
static bool is_from_owner(const request *r)
{
    const struct sockaddr *peer =
        MHD_get_connection_info(r->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    char theirs[8], ours[8], line[256];
    snprintf(theirs, sizeof theirs, ":%04X",
             ntohs(((const struct sockaddr_in *)(const void *)peer)->sin_port));
    snprintf(ours, sizeof ours, ":%04X", r->config->port);
    static const char *const tables[] = {"/proc/self/net/tcp", "/proc/self/net/tcp6"};
    unsigned owners = 0, others = 0;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        FILE *sockets = fopen(tables[i], "re");
        while (sockets && fgets(line, sizeof line, sockets)) {
            span rest = span_of(line), fields[10];
            for (size_t f = 0; f < COUNT_OF(fields); f++)
                fields[f] = span_word(&rest);
            uint64_t user;
            /* A socket that its owner has closed has no inode, and is listed as root's. */
            if (span_ends(fields[1], theirs) && span_ends(fields[2], ours) &&
                span_to_number(fields[7], &user) && !span_is(fields[9], "0"))
                ++*(user == geteuid() || user == 0 ? &owners : &others);
        }
        if (sockets)
            fclose(sockets);
    }
    return owners && !others;
}

const char *guard_refusal(const request *r, const char *path, bool changes, unsigned *status)
{
    bool has_token = r->config->token;
    *status = MHD_HTTP_UNAUTHORIZED;
    if (has_token && !knows_token(r, path))
        return "this needs the token: open /?token=..., or send it as a bearer token";
    *status = MHD_HTTP_FORBIDDEN;
    if (!has_token && !has_our_name(r))
        return "that Host is not this server's: use its address";
    if (changes && !has_our_origin(r))
        return "an order needs the header Content-Type: application/json, and must not come from another "
               "site's page";
    static thread_local bool is_owners; /* Each connection has a thread of its own. */
    bool is_guarded = changes || (!r->config->is_public && strcmp(path, "/metrics") != 0);
    return is_guarded && !has_token && !is_owners && !(is_owners = is_from_owner(r))
               ? "this is only for the user who runs the dashboard, unless it has a --token"
               : NULL;
}

void guard_add_headers(struct MHD_Response *to)
{
    static const char *const headers[][2] = {
        {"Content-Security-Policy",
         "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "strict-origin"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        MHD_add_response_header(to, headers[i][0], headers[i][1]);
}
