/* parser/login_signs.h: what a page shows of whether its reader is signed in. */
#pragma once

#include "parser/document.h"

typedef struct {
    bool offers_sign_out;
    bool has_password_field;
    bool is_titled_sign_in;
    bool denies_access; /* By its heading, by all that it says, or by sending its reader to sign in. */
} login_signs;

login_signs html_login_signs(const document *doc);
/* Whether all that it says is that cookies or a session are missing. */
bool html_asks_for_cookies(const document *doc);
/* The value of a <meta> that refreshes the page within seconds, or an empty span. */
span html_quick_refresh(const document *doc);
