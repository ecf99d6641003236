#include "settings/settings.h"

#include "base/headers.h"
#include "url/host.h"
#include "url/host_pattern.h"

static bool is_token_char(char c)
{
    return is_alnum(c) || c == '-' || c == '_';
}

static bool check_header_text(const char *name, const char *text, error *err)
{
    for (; text && *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            return FAIL(err, "--%s cannot hold a line break or another control character", name);
    return true;
}

static bool derive_identity(settings *s, error *err)
{
    if (!check_header_text("user-agent", s->user_agent, err) ||
        !check_header_text("contact", s->contact, err))
        return false;
    span agent = span_trim(span_of(s->user_agent));
    if (!s->robots_token && span_begins(agent, "Mozilla/"))
        return FAIL(err,
                    "a user agent that begins with Mozilla/ needs --robots-token NAME, so that sites can "
                    "address this crawler in robots.txt");
    span token = s->robots_token ? span_of(s->robots_token) : agent;
    size_t len = 0;
    while (len < token.len && is_token_char(token.ptr[len]))
        len++;
    if (!len || (s->robots_token && len < token.len))
        return FAIL(err, "--robots-token needs one word of letters, digits, - and _, not '%.*s'",
                    SPAN_ARG(token));
    s->token = span_copy(span_first(token, len));
    buf header = {0};
    buf_add(&header, agent);
    if (s->contact)
        buf_printf(&header, " (+%s)", s->contact);
    s->agent = (char *)buf_text(&header);
    return true;
}

static bool compile_patterns(const json_t *list, pattern_set *set, error *err)
{
    const char *expression;
    EACH_TEXT (list, expression)
        if (!pattern_set_add(set, expression, err))
            return false;
    return true;
}

static bool lift_trap(settings *s, span rule, error *err)
{
    bool known = false;
    for (skip_reason reason = 0; reason < SKIP_COUNT; reason++) {
        span name = span_of(skip_name(reason)), kind = span_cut(&name, '-');
        if (span_is(kind, "trap") &&
            (span_is(rule, "all") || span_equal(rule, name) || span_is(rule, skip_name(reason))))
            s->lifted[reason] = known = true;
    }
    return known ||
           FAIL(
               err,
               "--allow-trap is one of path, query, calendar, filters, hosts, duplicates and all, not '%.*s'",
               SPAN_ARG(rule));
}

static bool lift_traps(settings *s, error *err)
{
    const char *rules;
    EACH_TEXT (s->allow_trap, rules)
        for (span rest = span_of(rules), rule; (rule = span_word(&rest)).len;)
            if (!lift_trap(s, rule, err))
                return false;
    return true;
}

static bool parse_resolve(span rule, span *name, address_list *out)
{
    *name = span_cut(&rule, ':');
    out->count = 0;
    for (span address; out->count < MOST_ADDRESSES && (address = span_word(&rule)).len;)
        if (!address_parse(address, &out->items[out->count++]))
            return false;
    return name->len && out->count;
}

static bool check_resolve(const settings *s, error *err)
{
    const char *rule;
    span name;
    address_list addresses;
    EACH_TEXT (s->resolve, rule)
        if (!parse_resolve(span_of(rule), &name, &addresses))
            return FAIL(err, "--resolve needs HOST:ADDRESS, as in *.test:127.0.0.1, not '%s'", rule);
    return true;
}

bool settings_resolve(const settings *s, span name, address_list *out)
{
    const char *rule;
    EACH_TEXT (s->resolve, rule) {
        span pattern;
        char text[256];
        parse_resolve(span_of(rule), &pattern, out);
        span_store(pattern, text, sizeof text);
        if (text[0] == '*' ? span_ends(name, text + 1) : span_is(name, text))
            return true;
    }
    out->count = 0;
    return false;
}

static bool check_headers(const json_t *headers, error *err)
{
    const char *header;
    EACH_TEXT (headers, header) {
        span rest = span_of(header), name = span_cut(&rest, ':');
        if (!check_header_text("header", header, err))
            return false;
        if (!name.len || span_has(name, ' ') || !span_trim(rest).len)
            return FAIL(err, "--header needs a name, a colon and a value, as in 'X-Key: abc'");
        if (span_among(name, "host user-agent accept-encoding content-length transfer-encoding range"))
            return FAIL(err, "--header cannot set %.*s%s", SPAN_ARG(name),
                        span_is(name, "user-agent") ? ": use --user-agent" : "");
    }
    return true;
}

static bool check_login(settings *s, const login *l, error *err)
{
    s->has_login |= login_is_set(l) || s->cookies;
    if (!check_headers(l->headers, err))
        return false;
    if (s->sign_key && !s->signature_agent)
        return FAIL(err, "--sign-key needs --signature-agent URL, the site that publishes the key");
    if (l->user && (!strchr(l->user, ':') || l->bearer))
        return FAIL(err, "--user needs NAME:PASSWORD, and does not go with --bearer");
    if (s->accept_bad_certs && (login_is_set(l) || s->cookies))
        return FAIL(
            err, "--accept-bad-certs does not go with credentials, since anyone on the way could take them");
    return check_header_text("bearer", l->bearer, err);
}

static bool check_hosts(settings *s, error *err)
{
    const char *name;
    json_t *values, *hosts = json_object_get(s->given, "hosts");
    json_object_foreach (hosts, name, values) {
        host_settings own = {0};
        if (!options_read(HOST_SETTINGS_TABLE, values, &own, err) || !check_login(s, &own.login, err) ||
            !check_headers(own.plain_headers, err))
            return FAIL(err, "for the host %s: %s", name, err->text);
        s->renders |= own.render;
    }
    s->renders |= s->render;
    s->hosts = json_object_size(hosts) ? hosts : NULL;
    buf site = {0};
    bool ok = true;
    EACH_TEXT (s->ignore_robots, name) {
        site.len = 0;
        ok = ok &&
             ((!strpbrk(name, ", ") && host_parse_typed(span_of(name), &site)) ||
              FAIL(err, "--ignore-robots needs the name of one host of your own, with no wildcard, not '%s'",
                   name));
        json_put(s->robotless, buf_text(&site), json_true());
    }
    buf_free(&site);
    return ok;
}

static bool read_refresh(settings *s, error *err)
{
    span text = span_of(s->refresh);
    size_t dots = span_search(text, "..");
    if (!text.len || span_is(text, "none"))
        return true;
    span most = dots < text.len ? span_after(text, dots + 2) : text;
    return (parse_duration(span_first(text, dots), &s->refresh_least) &&
            parse_duration(most, &s->refresh_most) && s->refresh_least >= SECOND &&
            s->refresh_least <= s->refresh_most && s->refresh_most <= 10 * YEAR) ||
           FAIL(err, "--refresh needs the shortest and the longest wait, from 1s up, as in 1h..30d, not '%s'",
                s->refresh);
}

settings *settings_new(const json_t *given, error *err)
{
    settings *s = mem_zeroed(sizeof *s);
    s->given = given ? json_deep_copy(given) : json_object();
    s->robotless = json_object();
    if (!options_read(SETTINGS_TABLE, s->given, s, err) || !derive_identity(s, err) ||
        !compile_patterns(s->include, &s->included, err) ||
        !compile_patterns(s->exclude, &s->excluded, err) ||
        !compile_patterns(s->blocked, &s->blocked_patterns, err) || !lift_traps(s, err) ||
        !check_resolve(s, err) || !check_login(s, &s->login, err) || !check_headers(s->plain_headers, err) ||
        !check_hosts(s, err) || !read_refresh(s, err)) {
        settings_free(s);
        return NULL;
    }
    if (!json_object_get(s->given, "address-delay"))
        s->address_delay = s->delay / 10;
    return s;
}

void settings_free(settings *s)
{
    if (!s)
        return;
    json_decref(s->given);
    pattern_set_free(&s->included);
    pattern_set_free(&s->excluded);
    pattern_set_free(&s->blocked_patterns);
    json_decref(s->robotless);
    free(s->agent);
    free(s->token);
    free(s);
}

/* Gives the name of the section that made it blocked. */
static const char *apply_section(const settings *s, const char *star, span name, host_settings *own,
                                 const char *blocker)
{
    char key[HOST_MOST_BYTES + 4];
    error ignored;
    snprintf(key, sizeof key, "%s%.*s", star, SPAN_ARG(span_first(name, HOST_MOST_BYTES)));
    void *section = json_object_iter_at((json_t *)s->hosts, key);
    bool was_blocked = own->blocked;
    if (section)
        options_read(HOST_SETTINGS_TABLE, json_object_iter_value(section), own, &ignored);
    return own->blocked && !was_blocked ? json_object_iter_key(section) : own->blocked ? blocker : NULL;
}

/* From *.com to the host's own section, so that the nearest has the last word. */
static const char *apply_sections(const settings *s, span site, host_settings *own)
{
    const char *blocker = NULL;
    for (size_t at = site.len; s->hosts && at--;)
        if (!at || site.ptr[at - 1] == '.')
            blocker = apply_section(s, "*.", span_after(site, at), own, blocker);
    return s->hosts ? apply_section(s, "", site, own, blocker) : NULL;
}

const char *folder_of_site(const json_t *folders, span site)
{
    char name[40];
    for (size_t i = 0; i < json_array_size(folders); i++) {
        snprintf(name, sizeof name, FOLDER_SITE, i + 1);
        if (span_is(site, name))
            return json_string_value(json_array_get(folders, i));
    }
    return NULL;
}

host_settings settings_for_host(const settings *s, span site)
{
    host_settings own = {s->delay, s->max_host_pages,
                         .ignores_robots = json_object_getn(s->robotless, site.ptr, site.len),
                         .render = s->render};
    apply_sections(s, site, &own);
    if (s->checks && (own.folder = folder_of_site(s->folders, site))) {
        own.delay = 0;
        own.ignores_robots = true;
    }
    return own;
}

const char *settings_block_of(const settings *s, span site, span url_text)
{
    const char *blocker = apply_sections(s, site, &(host_settings){0});
    return blocker ? blocker : pattern_set_match(&s->blocked_patterns, url_text);
}

bool settings_keep_type(const settings *s, span media_type)
{
    return media_type_is_among(media_type, s->types);
}
