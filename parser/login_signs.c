#include "parser/login_signs.h"

#include "parser/formats.h"
#include "url/logins.h"

#define MOST_DENIAL_BYTES 600
#define MOST_HEADING_BYTES 40

static bool is_denial(span text)
{
    static const char *const phrases[] = {"permissiondenied", "accessdenied",   "pleaselogin",
                                          "pleasesignin",     "loginrequired",  "notloggedin",
                                          "mustbeloggedin",   "sessionexpired", "sessionhasexpired",
                                          "sessiontimedout",  "beenloggedout",  "beensignedout"};
    char letters[MOST_DENIAL_BYTES];
    size_t count = 0;
    for (size_t i = 0; text.len <= sizeof letters && i < text.len; i++)
        if (is_letter(text.ptr[i]))
            letters[count++] = text.ptr[i];
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (span_search((span){letters, count}, phrases[i]) < count)
            return true;
    return false;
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
            signs.denies_access |= is_denial(text) || label_signs_in(text);
    }
    buf text = {0};
    if (!signs.offers_sign_out)
        html_add_bare_text(doc, &text);
    signs.denies_access |= is_denial(buf_span(&text));
    buf_free(&text);
    return signs;
}
