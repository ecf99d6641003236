/* parser/html_links.h: a page's links, for a reader that must tell those of its templates from the rest. */
#pragma once

#include "parser/links.h"

/* As links_find, for HTML. While the sink hears of a link, *is_inert says whether that stands in a
 * <template>, where a browser does nothing with it. A declarative shadow root is not inert. */
void html_find_links_noting_templates(const document *doc, link_sink *sink, bool *is_inert);
