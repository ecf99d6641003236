/* extract/picks.h: what a user picks from a page by selectors. Picks are an object whose lists "select",
 * "keep" and "drop" hold the values of those options. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "extract/outline.h"

bool picks_check(const json_t *picks, error *err);

/* The NAME of a NAME=CSS or a NAME[]=CSS. */
span pick_name(span select, bool *is_list);

/* Flags the nodes that are dropped or not kept. Gives whether the picks say what to keep. */
bool picks_flag(const json_t *picks, node *root);

/* Appends, for each "select" and behind its length, its values, each behind its own. */
void picks_write(const json_t *picks, const outline *page, size_t most_bytes, buf *out);
