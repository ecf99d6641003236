#include "parser/login_signs.h"

#include "parser/formats.h"
#include "url/logins.h"

#define MOST_DENIAL_BYTES 600

static bool says_denied(const document *doc)
{
    /* The bare text has no white space. */
    static const char *const phrases[] = {"permissiondenied", "accessdenied",   "pleaselogin",
                                          "pleasesignin",     "loginrequired",  "notloggedin",
                                          "mustbeloggedin",   "sessionexpired", "sessionhasexpired",
                                          "sessiontimedout",  "beenloggedout",  "beensignedout"};
    buf text = {0};
    bool says = false;
    html_add_bare_text(doc, &text);
    for (size_t i = 0; text.len <= MOST_DENIAL_BYTES && i < COUNT_OF(phrases); i++)
        says |= span_search(buf_span(&text), phrases[i]) < text.len;
    buf_free(&text);
    return says;
}

login_signs html_login_signs(const document *doc)
{
    login_signs signs = {0};
    tag_scanner scanner;
    tags_start(&scanner, doc->body, SCAN_FASTEST);
    scanner.every_tag = true;
    for (tag t; !signs.offers_sign_out && tags_next(&scanner, &t);) {
        if (t.kind == TAG_A || span_among(t.name, "button form"))
            signs.offers_sign_out = url_signs_out(tag_attribute(&t, t.kind == TAG_A ? "href" : "action")) ||
                                    html_label_signs_out(&scanner);
        else if (span_is(t.name, "input"))
            signs.has_password_field |= span_is(tag_attribute(&t, "type"), "password");
    }
    signs.denies_access = !signs.offers_sign_out && says_denied(doc);
    return signs;
}
