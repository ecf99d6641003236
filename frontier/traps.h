/* frontier/traps.h: the trap rules that need a memory. docs/scope.md gives their reasons, and url/shape.c
 * has the rest. */
#pragma once

#include "frontier/url_state.h"

/* It keeps counts, so it is asked once about a URL, and only about one that would otherwise get in. */
skip_reason traps_judge(url_states *us, const offer *o);
/* Whether URLs of this shape keep giving duplicates. */
bool traps_is_barren(url_states *us, const url *u, const discovery *d);
/* For a page that has been stored, or rendered, for the first time. */
void traps_note_page(url_states *us, const url *u, const fetch_record *page);
/* For a page that is a copy of one in a folder above it. Gives whether its host has had too many. */
bool traps_count_loop(txn *t, const url *u);
