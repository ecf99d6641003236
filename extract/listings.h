/* extract/listings.h: code in Markdown, as a span or as a fenced block. */
#pragma once

#include "extract/emitter.h"
#include "extract/outline.h"

static inline bool tag_is_code(GumboTag kind)
{
    return kind == GUMBO_TAG_PRE || kind == GUMBO_TAG_CODE || kind == GUMBO_TAG_KBD ||
           kind == GUMBO_TAG_SAMP || kind == GUMBO_TAG_TT;
}

/* False, with nothing written, for code that gives way to a link, a heading or the like within it. It
 * replaces what is in *room. */
bool emit_code(emitter *e, const outline *o, node *element, buf *room);
void emit_listing(emitter *e, span code, span language);
