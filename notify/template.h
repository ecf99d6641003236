/* notify/template.h: text with {{names}} in it. A value is escaped for the place where it lands, and is
 * never read as a template itself. */
#pragma once

#include "base/error.h"
#include "base/json.h"

#define ALERT_NAMES "id event rule crawl node time detail url host status title cursor"
#define DIGEST_NAMES "id count subject message alerts"

typedef void escaper(buf *out, span text);

/* Within a JSON string; in a form; and for HTML or XML, with the control characters that XML forbids left
 * out. */
escaper escape_json, escape_form, escape_markup;

bool template_check(const char *text, const char *names, error *err);
/* A value that is no string is written as JSON. */
void template_fill(const char *text, const json_t *values, escaper *escape, buf *out);
