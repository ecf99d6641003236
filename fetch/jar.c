#include "fetch/jar.h"

#include "base/digest.h"
#include "base/headers.h"

#include <strings.h>

#define MOST_BYTES (16 * KIB) /* Of a site's own cookies. */
#define MOST_TRIALS 3
#define LEAST_ECHO_BYTES 2
#define MOST_ECHO_BYTES 12

typedef struct {
    span name, value;
    buf key;
} cookie;

static cookie cookie_of(span line)
{
    cookie c = {0};
    span fields[6];
    if (span_begins(line, "#HttpOnly_"))
        span_cut(&line, '_');
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = span_cut(&line, '\t');
    c.name = fields[5];
    c.value = line;
    buf_printf(&c.key, "%.*s %.*s %.*s", SPAN_ARG(fields[0]), SPAN_ARG(fields[2]), SPAN_ARG(c.name));
    return c;
}

static bool has_part(span text, const char *separators, span wanted)
{
    for (size_t start = 0, at = 0; at <= text.len; at++) {
        if (at < text.len && !strchr(separators, text.ptr[at]))
            continue;
        if (at - start == wanted.len && strncasecmp(text.ptr + start, wanted.ptr, wanted.len) == 0)
            return true;
        start = at + 1;
    }
    return false;
}

static bool holds_any(span name, const char *words)
{
    for (span rest = span_of(words); rest.len;) {
        char word[16];
        span_store(span_cut(&rest, ' '), word, sizeof word);
        if (span_search(name, word) < name.len)
            return true;
    }
    return false;
}

/* It is named as one, or it repeats a word of the URL that set it, as with /fr/ or ?view=list. */
static bool is_preference(const cookie *c, const url *u)
{
    if (holds_any(c->name, "sess auth token"))
        return false;
    if (holds_any(c->name, "lang locale culture i18n currency theme skin _prefs"))
        return true;
    size_t len = 0;
    while (len < c->value.len && is_letter(c->value.ptr[len]))
        len++;
    span word = span_first(c->value, len);
    return len >= LEAST_ECHO_BYTES && c->value.len <= MOST_ECHO_BYTES &&
           !span_among(word, "ok yes true on set accept accepted agree pass check test") &&
           has_part(u->target, "/?&=-_", word);
}

static void lend(const json_t *cookies, CURL *easy)
{
    const char *key;
    json_t *line;
    json_object_foreach ((json_t *)cookies, key, line)
        curl_easy_setopt(easy, CURLOPT_COOKIELIST, json_string_value(line));
}

static void keep_only(const json_t *cookies, CURL *easy)
{
    curl_easy_setopt(easy, CURLOPT_COOKIELIST, "ALL");
    lend(cookies, easy);
}

/* A cookie's bytes need not be UTF-8, and must go back as they came. */
static json_t *read_handle(CURL *easy)
{
    struct curl_slist *lines = NULL;
    json_t *cookies = json_object();
    curl_easy_getinfo(easy, CURLINFO_COOKIELIST, &lines);
    for (const struct curl_slist *line = lines; line; line = line->next) {
        cookie c = cookie_of(span_of(line->data));
        json_object_set_new_nocheck(cookies, buf_text(&c.key), json_string_nocheck(line->data));
        buf_free(&c.key);
    }
    curl_slist_free_all(lines);
    return cookies;
}

void jar_open(cookie_jar *jar, access_rules *access, span host, CURL *easy)
{
    curl_easy_setopt(easy, CURLOPT_COOKIEFILE, "");
    *jar = (cookie_jar){access, .has_login = access_give_cookies(access, host, easy)};
    json_t *renewed = access_get_renewed(access, host);
    lend(renewed, easy);
    jar->kept = jar->has_login || renewed ? read_handle(easy) : NULL;
    json_decref(renewed);
}

void jar_close(cookie_jar *jar)
{
    json_decref(jar->kept);
    json_decref(jar->held);
    *jar = (cookie_jar){0};
}

static bool has_cookie_named(const json_t *cookies, span name)
{
    const char *key;
    json_t *line;
    json_object_foreach ((json_t *)cookies, key, line)
        if (span_equal(span_after_last(span_of(key), ' '), name))
            return true;
    return false;
}

/* libcurl joins them with those of its own jar. One that the site has renewed stands there. */
static void give_from_header(cookie_jar *jar, CURL *easy, span given)
{
    buf pairs = {0};
    for (span rest = given; rest.len;) {
        span pair = span_trim(span_cut(&rest, ';'));
        if (!has_cookie_named(jar->kept, span_first(pair, span_index(pair, '='))))
            buf_printf(&pairs, "%s%.*s", pairs.len ? "; " : "", SPAN_ARG(pair));
    }
    curl_easy_setopt(easy, CURLOPT_COOKIE, pairs.len ? buf_text(&pairs) : NULL);
    buf_free(&pairs);
}

void jar_prepare(cookie_jar *jar, CURL *easy, const fetch_request *request, span given)
{
    if (given.len || jar->given.len)
        give_from_header(jar, easy, given);
    jar->given = given;
    if (request->is_anonymous) {
        keep_only(NULL, easy);
        return;
    }
    jar->is_on_trial = jar->trial && jar->trial == hash_of(request->url.text, 0);
    jar->sends_held =
        json_object_size(jar->held) && (jar->is_on_trial || request->has_come_back || request->is_robots ||
                                        (request->follows_cookie && !jar->was_switched));
    if (jar->sends_held)
        lend(jar->held, easy);
}

typedef enum { NOT_NEEDED, NEEDED, INSISTED_ON } need;

static void file_cookie(cookie_jar *jar, const char *key, json_t *line, const url *u, need is_needed)
{
    cookie c = cookie_of(json_span(line));
    bool is_kept = json_object_get(jar->kept, key) || has_part(jar->given, "; =", c.name),
         is_new = !is_kept && !json_object_get(jar->held, key);
    bool is_taken = is_needed == INSISTED_ON || !is_preference(&c, u);
    if (is_taken && json_string_length(line) < MOST_BYTES / 2 && (!is_new || jar->bytes < MOST_BYTES)) {
        span old = json_span(json_object_get(jar->kept, key));
        jar->was_renewed |= old.len && !span_equal(span_after_last(old, '\t'), c.value);
        jar->bytes += is_new ? json_string_length(line) : 0;
        json_object_set_nocheck(is_kept || is_needed ? jar->kept : jar->held, key, line);
        if (is_needed)
            json_object_del(jar->held, key);
    }
    buf_free(&c.key);
}

/* Gives whether the server had taken any away. */
static bool drop_missing(json_t *cookies, const json_t *in_handle)
{
    const char *key;
    json_t *line;
    void *next;
    size_t count = json_object_size(cookies);
    json_object_foreach_safe (cookies, next, key, line)
        if (!json_object_get(in_handle, key))
            json_object_del(cookies, key);
    return json_object_size(cookies) < count;
}

/* Takes what the handle has, and leaves it only those that are kept. */
static void sort_out(cookie_jar *jar, CURL *easy, const url *u, need are_needed)
{
    const char *key;
    json_t *in_handle = read_handle(easy), *line;
    jar->kept = jar->kept ? jar->kept : json_object();
    jar->held = jar->held ? jar->held : json_object();
    jar->has_lost_login |= drop_missing(jar->kept, in_handle) && jar->has_login;
    if (jar->sends_held)
        drop_missing(jar->held, in_handle);
    json_object_foreach (in_handle, key, line)
        file_cookie(jar, key, line, u, are_needed);
    json_decref(in_handle);
    keep_only(jar->kept, easy);
    if (jar->has_login || jar->given.len)
        access_keep_renewed(jar->access, u->host, jar->kept);
}

static bool leads_to_itself(const url *u, span headers)
{
    buf target = {0};
    bool does = url_parse(headers_get(headers, "location"), u, NULL, &target) == URL_OK &&
                span_equal(buf_span(&target), u->text);
    buf_free(&target);
    return does;
}

static uint64_t hash_if_small(const fetch_reply *reply)
{
    return reply_body(reply).len <= MOST_WALL_BYTES ? hash_of(reply_body(reply), 0) : 0;
}

/* A page that is the same with the cookies has not needed them. */
static need need_shown(const cookie_jar *jar, const fetch_request *request, const fetch_reply *reply)
{
    if (status_is_redirect(reply->status))
        return leads_to_itself(&request->url, buf_span(&reply->headers)) ? INSISTED_ON : NOT_NEEDED;
    bool has_helped =
        request->has_come_back || (jar->is_on_trial && !(jar->wall && jar->wall == hash_if_small(reply)));
    return jar->sends_held && status_is_success(reply->status) && has_helped ? NEEDED : NOT_NEEDED;
}

bool jar_conclude(cookie_jar *jar, CURL *easy, const fetch_request *request, fetch_reply *reply)
{
    if (request->is_anonymous) {
        keep_only(jar->kept, easy);
        return false;
    }
    int status = reply->status;
    bool had_held = json_object_size(jar->held),
         sets = headers_get(buf_span(&reply->headers), "set-cookie").len;
    jar->was_renewed = false;
    if (sets || jar->sends_held)
        sort_out(jar, easy, &request->url, need_shown(jar, request, reply));
    if (sets && status_is_redirect(status))
        jar->was_switched = request->host_gave_pages && !request->is_redirected && request->url.query.len;
    bool is_sent_away = had_held && (status == 302 || status == 303 || status == 307);
    bool is_refused = status == 400 || status == 401 || status == 403 || status == 412;
    bool has_untried = !jar->sends_held && json_object_size(jar->held);
    jar->vain_renewals += is_refused && jar->was_renewed && jar->is_on_trial;
    bool tries = (is_refused && jar->was_renewed && !jar->is_on_trial && jar->vain_renewals < MOST_TRIALS) ||
                 (has_untried && (is_sent_away || is_refused) && jar->trials[is_refused]++ < MOST_TRIALS);
    jar->wall = has_untried && status_is_success(status) ? hash_if_small(reply) : 0;
    reply->can_go_with_cookies = jar->wall;
    if (status && !request->is_robots)
        jar->trial = tries || reply->can_go_with_cookies ? hash_of(request->url.text, 0) : 0;
    return tries;
}
