/* parser/login_signs.h: what a page shows of whether its reader is signed in. */
#pragma once

#include "parser/document.h"

typedef struct {
    bool offers_sign_out;
    bool has_password_field;
    bool denies_access; /* In so many words, and has little else to say. */
} login_signs;

login_signs html_login_signs(const document *doc);
