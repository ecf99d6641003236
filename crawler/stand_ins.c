#include "crawler/stand_ins.h"

#include "base/headers.h"
#include "parser/challenges.h"
#include "parser/content_types.h"
#include "parser/login_signs.h"
#include "url/host.h"
#include "url/logins.h"

/* A challenge has few links, and has a script or a refresh, or is tiny. That spares nearly every page a
 * closer look. */
#define MOST_CHALLENGE_LINKS 24
#define MOST_BARE_CHALLENGE_BYTES 512

static const char *find_challenge(const document *doc, const link_sink *links)
{
    const char *name = challenge_in_headers(doc->headers);
    bool may_be_one = !links || ((links->has_code || doc->body.len <= MOST_BARE_CHALLENGE_BYTES) &&
                                 links->count <= MOST_CHALLENGE_LINKS);
    return !name && may_be_one && document_is_html(doc) ? challenge_in_page(doc) : name;
}

/* Not every sign-in page is named as one, and a page that has been removed may redirect just so. Its version
 * is therefore kept, but its host is not blamed. */
static bool is_sent_away(const job *j, int status, span headers)
{
    buf text = {0};
    url to;
    bool is = j->was_page && status_is_redirect(status) && status != 301 && status != 308 &&
              url_parse(headers_get(headers, "location"), &j->url, NULL, &text) == URL_OK &&
              url_view(buf_span(&text), &to) &&
              (!span_equal(host_site(to.host), host_site(j->url.host)) ||
               (to.path.len == 1 && j->url.path.len > 1));
    buf_free(&text);
    return is;
}

/* A site may show a form for signing in on its public pages too. So one counts only where the host has shown
 * us as signed in, has taken the user's cookie away, has redirected to it, or titles the page so. */
static bool is_signed_out(job *j, const fetch_reply *reply, const document *doc)
{
    bool was_led_here = j->discovery.hops;
    if (!was_led_here && url_asks_for_password(j->url.target))
        return false;
    if (status_is_redirect(reply->status))
        return j->host_gave_pages && (j->was_page || !was_led_here) &&
               url_signs_in(headers_get(doc->headers, "location"));
    if (reply->status == 401)
        return j->host_gave_pages;
    if ((!status_is_success(reply->status) && reply->status != 403) || !document_is_html(doc))
        return false;
    login_signs signs = html_login_signs(doc);
    j->shows_signed_in = signs.offers_sign_out;
    bool was_signed_in = j->was_signed_in || reply->has_lost_login;
    return !signs.offers_sign_out &&
           (was_signed_in ? signs.has_password_field || signs.denies_access
                          : signs.has_password_field &&
                                (signs.is_titled_sign_in || (was_led_here && url_signs_in(j->url.target))));
}

/* A small page that asks for cookies, or that sets one and loads itself again. */
static bool is_cookie_wall(const fetch_reply *reply, const document *doc)
{
    if (!reply->can_go_with_cookies || doc->body.len > MOST_WALL_BYTES || !document_is_html(doc))
        return false;
    span refresh = html_quick_refresh(doc);
    buf target = {0};
    bool reloads = refresh.len && url_parse(refresh_target(refresh), &doc->url, NULL, &target) == URL_OK &&
                   span_equal(buf_span(&target), doc->url.text);
    buf_free(&target);
    return reloads || html_asks_for_cookies(doc);
}

bool refuse_stand_in(job *j, const fetch_reply *reply, const document *doc, const link_sink *links)
{
    const char *challenger = find_challenge(doc, links);
    bool has_login = reply->has_login && j->kind == JOB_PAGE;
    failure f = challenger                                                  ? FAILURE_CHALLENGE
                : is_cookie_wall(reply, doc)                                ? FAILURE_COOKIES
                : has_login && is_signed_out(j, reply, doc)                 ? FAILURE_SIGNED_OUT
                : has_login && is_sent_away(j, reply->status, doc->headers) ? FAILURE_SENT_AWAY
                                                                            : FAILURE_NONE;
    if (f) {
        j->record.failure = f;
        j->record.detail = span_of(challenger);
        j->unwanted_type = false;
    }
    return f;
}
