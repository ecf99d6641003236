/* frontier/rules.h: the rules that the user's settings make. They remember nothing, so they are asked at
 * the door, and again when a URL's turn comes. */
#pragma once

#include "frontier/env.h"

typedef struct {
    skip_reason reason;
    span detail;
} verdict;

verdict rules_judge(const frontier_env *env, const url *u, const discovery *d);
