/* extract/microdata.h: what a page says of itself in attributes, as the objects that JSON-LD would have. */
#pragma once

#include "base/json.h"
#include "extract/outline.h"

/* Each appends to a list. */
void items_from_microdata(const outline *page, json_t *items);
void items_from_open_graph(const outline *page, json_t *items);
