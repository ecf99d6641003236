/* The table of options that are settings of a crawl. */
#include "settings/settings.h"

#define AT(field) offsetof(settings, field)
#define DEFAULT_AGENT "tiptoe/" TIPTOE_VERSION

static const option rows[] = {
    {"delay", OPTION_DURATION, AT(delay), "S", "1",
     "Pause between the end of one reply from a host and the next request to it", .most = 30 * DAY,
     .tags = SETTING_LIVE},
    {"address-delay", OPTION_DURATION, AT(address_delay), "S", NULL,
     "Least time between two requests to one IP address (default: a tenth of --delay)", .most = 30 * DAY,
     .tags = SETTING_LIVE},
    {"max-wait", OPTION_DURATION, AT(max_wait), "S", "600",
     "A host that asks for a longer pause is parked, never hurried", .tags = SETTING_LIVE},
    {"bandwidth", OPTION_SIZE, AT(bandwidth), "SIZE", "none", "Most bytes a second, on average", .least = 1,
     .tags = SETTING_LOCAL | SETTING_LIVE},
    {"user-agent", OPTION_TEXT, AT(user_agent), "TEXT", DEFAULT_AGENT, "Who is crawling"},
    {"contact", OPTION_TEXT, AT(contact), "URL|MAIL", NULL,
     "Where a site's owner can reach you; it is added to the user agent"},
    {"robots-token", OPTION_TEXT, AT(robots_token), "NAME", NULL,
     "The name to look for in robots.txt (default: the user agent's first word)", .tags = SETTING_JUDGES},

    {"ignore-robots", OPTION_LIST, AT(ignore_robots), "HOST", NULL,
     "Do not read robots.txt on this host, which must be your own", .tags = SETTING_JUDGES},

    {"scope", OPTION_CHOICE, AT(scope), "host|domain|prefix|any", "host",
     "Follow links on a seed's host, in its domain, under its path, or anywhere",
     .tags = SETTING_LIVE | SETTING_JUDGES},
    {"include", OPTION_LIST, AT(include), "REGEX", NULL, "Follow only URLs that match; seeds are exempt",
     .tags = SETTING_LIVE | SETTING_JUDGES},
    {"exclude", OPTION_LIST, AT(exclude), "REGEX", NULL, "Skip URLs that match",
     .tags = SETTING_LIVE | SETTING_JUDGES},
    {"types", OPTION_TEXT, AT(types), "LIST", "text,xml,json,pdf",
     "Media types to keep, such as text/html,image/*,pdf; or all", .tags = SETTING_JUDGES},
    {"assets", OPTION_FLAG, AT(assets), NULL, NULL,
     "Also fetch the images, scripts and styles of pages, from any host, so that an archive replays"},
    {"tdmrep", OPTION_FLAG, AT(tdmrep), NULL, NULL,
     "Also fetch each site's /.well-known/tdmrep.json, for the wishes of an export"},
    {"follow-nofollow", OPTION_FLAG, AT(follow_nofollow), NULL, NULL, "Follow links that are marked nofollow",
     .tags = SETTING_LIVE | SETTING_JUDGES},
    {"allow-trap", OPTION_LIST, AT(allow_trap), "RULE", NULL,
     "Lift a trap rule: path, query, calendar, filters, hosts, duplicates or all",
     .tags = SETTING_LIVE | SETTING_JUDGES},

    {"max-pages", OPTION_COUNT, AT(max_pages), "N", "none", "Stop when the crawl holds this many pages",
     .tags = SETTING_LIVE},
    {"max-host-pages", OPTION_COUNT, AT(max_host_pages), "N", "none",
     "Take at most this many pages from a host", .tags = SETTING_LIVE},
    {"max-depth", OPTION_COUNT, AT(max_depth), "N", "none", "Go at most this many links from a seed",
     .tags = SETTING_LIVE | SETTING_JUDGES},
    {"max-time", OPTION_DURATION, AT(max_time), "S", "none", "Stop each run after this long",
     .tags = SETTING_LOCAL | SETTING_LIVE},
    {"max-size", OPTION_SIZE, AT(max_size), "SIZE", "16M",
     "Largest body, on the wire and decoded (sitemaps: at least 50M). A larger one is a failure", 1,
     1024 * MIB},
    {"timeout", OPTION_DURATION, AT(timeout), "S", "30",
     "Longest time for a whole request; connecting gets at most 10 s", MILLISECOND, DAY},
    {"retries", OPTION_COUNT, AT(retries), "N", "3", "How often to try again, after 1, 2, 4 s and so on",
     .most = 20, .tags = SETTING_LIVE},
    {"strict", OPTION_FLAG, AT(strict), NULL, NULL, "Exit 1 if any seed gave no page", .tags = SETTING_ONCE},

    {"allow-private", OPTION_FLAG, AT(allow_private), NULL, NULL,
     "Also connect to loopback and private addresses"},
    {"resolve", OPTION_LIST, AT(resolve), "HOST:ADDR", NULL,
     "Use this address for a name, as in *.test:127.0.0.1"},
    {"dns-server", OPTION_TEXT, AT(dns_server), "ADDR[:PORT]", NULL,
     "Ask these DNS servers, with commas between (default: the system's)", .tags = SETTING_LOCAL},
    {"ca-file", OPTION_TEXT, AT(ca_file), "FILE", NULL, "Also trust the certificates in this PEM file",
     .tags = SETTING_LOCAL | SETTING_PATH},
    {"accept-bad-certs", OPTION_FLAG, AT(accept_bad_certs), NULL, NULL,
     "Fetch from a host whose certificate is not trusted, and mark its records. Not with credentials"},
    {"proxy", OPTION_TEXT, AT(proxy), "URL", NULL,
     "An http://, https:// or socks5:// proxy, or none (default: $http_proxy, $https_proxy, $all_proxy and "
     "$no_proxy)",
     .tags = SETTING_LOCAL},

    {"header", OPTION_LIST, AT(login.headers), "'NAME: VALUE'", NULL, "Send this to the seeds' hosts",
     .tags = SETTING_SECRET},
    {"user", OPTION_TEXT, AT(login.user), "NAME:PASSWORD", NULL, "Basic credentials for the seeds' hosts",
     .tags = SETTING_SECRET},
    {"bearer", OPTION_TEXT, AT(login.bearer), "TOKEN", NULL, "A bearer token for the seeds' hosts",
     .tags = SETTING_SECRET},
    {"cookies", OPTION_TEXT, AT(cookies), "FILE", NULL,
     "A browser's cookies.txt; each cookie goes only to its own domain", .tags = SETTING_SECRET},
    {"without-credentials", OPTION_FLAG, AT(without_credentials), NULL, NULL,
     "Go on without the credentials that the crawl had", .tags = SETTING_ONCE},

    {"refresh", OPTION_TEXT, AT(refresh), "MIN..MAX", NULL,
     "Visit pages again for ever, more often if they change, as in 1h..30d; or none", .tags = SETTING_LIVE},
    {"stay", OPTION_FLAG, AT(stay), NULL, NULL, "When the crawl has finished, wait for more seeds",
     .tags = SETTING_ONCE},
    {"log", OPTION_TEXT, AT(log), "FILE", NULL, "Append a line of JSON for each request",
     .tags = SETTING_LOCAL | SETTING_PATH},

    {"threads", OPTION_COUNT, AT(threads), "N", NULL, "Event loops that fetch (default: one a core)", 1, 256,
     .tags = SETTING_LOCAL},
    {"connections", OPTION_COUNT, AT(connections), "N", NULL,
     "Most requests at once, and most connections kept (default: from ulimit -n and --memory)", 1, 1000000,
     .tags = SETTING_LOCAL},
    {"memory", OPTION_SIZE, AT(memory), "SIZE", "512M", "Memory to work in", 64 * MIB, MIB *MIB,
     .tags = SETTING_LOCAL},

    {"paused", OPTION_FLAG, AT(paused), .tags = SETTING_HIDDEN | SETTING_LIVE},
    {"blocked", OPTION_LIST, AT(blocked), .tags = SETTING_HIDDEN | SETTING_JUDGES | SETTING_LIVE},
};

#define OWN(field) offsetof(host_settings, field)

static const option host_rows[] = {
    {"delay", OPTION_DURATION, OWN(delay), "S", NULL, "In place of --delay", .most = 30 * DAY},
    {"max-pages", OPTION_COUNT, OWN(max_pages), "N", NULL, "In place of --max-host-pages"},
    {"header", OPTION_LIST, OWN(login.headers), "'NAME: VALUE'", NULL, "Send this to the host",
     .tags = SETTING_SECRET},
    {"user", OPTION_TEXT, OWN(login.user), "NAME:PASSWORD", NULL, "Basic credentials",
     .tags = SETTING_SECRET},
    {"bearer", OPTION_TEXT, OWN(login.bearer), "TOKEN", NULL, "A bearer token", .tags = SETTING_SECRET},
    {"paused", OPTION_FLAG, OWN(paused), NULL, NULL, "Keep its URLs queued, and ask it nothing"},
    {"blocked", OPTION_FLAG, OWN(blocked), NULL, NULL, "Skip its URLs, and ask it nothing"},
};

const option_table SETTINGS_TABLE = {rows, COUNT_OF(rows)},
                   HOST_SETTINGS_TABLE = {host_rows, COUNT_OF(host_rows)};
