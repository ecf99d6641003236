/* settings/table.h: the settings of a crawl, and the tables of options that give them. */
#pragma once

#include "base/address.h"
#include "base/option.h"
#include "base/pattern.h"
#include "base/reasons.h"

#define PLAIN_HEADER "plain-header"

typedef enum { SCOPE_HOST, SCOPE_DOMAIN, SCOPE_PREFIX, SCOPE_ANY } scope_kind;

typedef enum { RENDER_NEVER, RENDER_AUTO, RENDER_ALWAYS } render_mode;

enum {
    SETTING_JUDGES = 1,  /* A change can undo a skip. */
    SETTING_ONCE = 2,    /* It holds for one run, and is not stored. */
    SETTING_SECRET = 4,  /* It is never stored or shown. */
    SETTING_PATH = 8,    /* A file, which is stored by its whole path. */
    SETTING_HIDDEN = 16, /* Commands such as pause and block set it. */
    SETTING_LIVE = 32,   /* A running crawl can take a new value. */
    SETTING_LOCAL = 64,  /* In a cluster, each node has its own. */
};

typedef struct {
    const json_t *headers;
    const char *user, *bearer;
} login;

/* The settings as they hold for one host. Texts are borrowed. */
typedef struct {
    usec delay;
    int64_t max_pages;
    bool paused, blocked, ignores_robots;
    login login;
    const json_t *plain_headers;
    int render;
    const char *folder; /* That stands in for the host, or NULL. */
} host_settings;

/* Beside the options, the values have "hosts": for each host or *.domain, values of HOST_SETTINGS_TABLE. */

typedef struct {
    json_t *given;

    usec delay, address_delay, max_wait;
    int64_t bandwidth;
    const char *user_agent, *contact, *robots_token;

    int scope;
    const json_t *include, *exclude, *allow_trap, *ignore_robots, *blocked;
    const char *types;
    bool follow_nofollow, assets, tdmrep;
    int render;
    const char *browser;
    bool checks; /* Links that lead out are fetched once, and not followed. */
    const json_t *folders;

    int64_t max_pages, max_host_pages, max_domain_pages, max_bytes, max_host_bytes, max_depth, max_size,
        retries;
    usec max_time, timeout;

    bool allow_private, accept_bad_certs, without_credentials, strict, stay, paused;
    login login;
    const json_t *plain_headers; /* Those of --header that are no credentials. */
    const char *sign_key, *signature_agent;
    const char *cookies, *proxy, *log, *refresh;
    const json_t *resolve;
    const char *dns_server, *ca_file;
    int64_t keep, threads, connections, memory;

    /* Worked out from the above. */
    pattern_set included, excluded, blocked_patterns;
    const json_t *hosts;
    json_t *robotless;                /* An object whose keys are the sites of --ignore-robots. */
    usec refresh_least, refresh_most; /* 0 without --refresh. */
    char *agent;                      /* The User-Agent header. */
    char *token;                      /* The name to look for in robots.txt. */
    bool has_login;                   /* For any host. */
    bool renders;                     /* The same. */
    bool lifted[SKIP_COUNT];
} settings;

extern const option_table SETTINGS_TABLE, HOST_SETTINGS_TABLE;
