/* url/logins.h: URLs and labels that sign a user in or out. */
#pragma once

#include "base/span.h"

/* Each takes a path with its query, or a whole reference. */
bool url_signs_out(span target);
bool url_signs_in(span target);
bool url_asks_for_password(span target); /* To sign in, or to make one. */
/* For the text of a link or a button. */
bool label_signs_out(span text);
bool label_signs_in(span text);
