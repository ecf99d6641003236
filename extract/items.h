/* extract/items.h: the things that a page describes for machines, as one flat list of objects. */
#pragma once

#include "base/json.h"
#include "extract/outline.h"

/* Each appends to the list. */
void items_from_json_ld(node *root, json_t *items);
