/* parser/references.h: HTML's character references, such as &amp; and &#233;. */
#pragma once

#include "base/buf.h"

/* Appends UTF-8 text as the tokenizer gives it: references decoded, NUL replaced, CR made LF.
 * In an attribute, "&copy=" and the like stay as they are. */
void references_decode(span raw, bool in_attribute, buf *out);
