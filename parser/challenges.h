/* parser/challenges.h: knows a bot challenge from the page that it stands in for. We never solve one. */
#pragma once

#include "parser/document.h"

/* Each gives whose challenge it is, or NULL. */
const char *challenge_in_headers(span headers);
const char *challenge_in_page(const document *doc);
