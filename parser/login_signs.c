#include "parser/login_signs.h"

#include "parser/formats.h"
#include "url/logins.h"

#define MOST_DENIAL_BYTES 600
#define MOST_HEADING_BYTES 40

#define LOST_SESSION "sessionexpired sessionhasexpired sessiontimedout "
#define DENIALS                                                                                              \
    LOST_SESSION "permissiondenied accessdenied pleaselogin pleasesignin loginrequired notloggedin "         \
                 "mustbeloggedin beenloggedout beensignedout"
#define PLEAS_FOR_COOKIES                                                                                    \
    LOST_SESSION "enablecookies cookiesmustbeenabled cookiesaredisabled cookiesarerequired"

/* The phrases are their letters alone. */
static bool is_short_and_says(span text, const char *phrases)
{
    char letters[MOST_DENIAL_BYTES], phrase[MOST_HEADING_BYTES];
    size_t count = 0;
    for (size_t i = 0; text.len <= sizeof letters && i < text.len; i++)
        if (is_letter(text.ptr[i]))
            letters[count++] = text.ptr[i];
    for (span rest = span_of(phrases); count && rest.len;) {
        span_store(span_word(&rest), phrase, sizeof phrase);
        if (span_search((span){letters, count}, phrase) < count)
            return true;
    }
    return false;
}

static bool page_only_says(const document *doc, const char *phrases)
{
    buf text = {0};
    html_add_bare_text(doc, &text);
    bool does = is_short_and_says(buf_span(&text), phrases);
    buf_free(&text);
    return does;
}

bool html_asks_for_cookies(const document *doc)
{
    return page_only_says(doc, PLEAS_FOR_COOKIES);
}

span html_quick_refresh(const document *doc)
{
    tag_scanner scanner;
    tags_start(&scanner, doc->body, SCAN_FASTEST);
    for (tag t; tags_next(&scanner, &t);) {
        span value = t.kind == TAG_META && span_is(tag_attribute(&t, "http-equiv"), "refresh")
                         ? span_trim(tag_attribute(&t, "content"))
                         : SPAN("");
        if (value.len && value.ptr[0] <= '5' && (value.len == 1 || !is_digit(value.ptr[1])))
            return value;
    }
    return SPAN("");
}

login_signs html_login_signs(const document *doc)
{
    login_signs signs = {.denies_access = url_signs_in(refresh_target(html_quick_refresh(doc)))};
    tag_scanner scanner;
    tags_start(&scanner, doc->body, SCAN_FASTEST);
    scanner.every_tag = true;
    for (tag t; !signs.offers_sign_out && tags_next(&scanner, &t);) {
        span rest = span_between(scanner.at, scanner.end),
             text = t.kind == TAG_TITLE ? t.content : span_cut(&rest, '<');
        if (t.kind == TAG_A || span_among(t.name, "button form"))
            signs.offers_sign_out = url_signs_out(tag_attribute(&t, t.kind == TAG_A ? "href" : "action")) ||
                                    html_label_signs_out(&scanner, &t);
        else if (span_is(t.name, "input"))
            signs.has_password_field |= span_is(tag_attribute(&t, "type"), "password");
        else if (span_among(t.name, "title h1") && text.len <= MOST_HEADING_BYTES)
            signs.denies_access |= is_short_and_says(text, DENIALS) || label_signs_in(text);
        signs.is_titled_sign_in |= t.kind == TAG_TITLE && label_signs_in(text);
    }
    signs.denies_access |= !signs.offers_sign_out && page_only_says(doc, DENIALS);
    return signs;
}
