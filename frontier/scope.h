/* frontier/scope.h: the scope is a table of roots: a host or a domain, and a path prefix. Each kind of
 * --scope has roots of its own, which follow from the seeds and from where their redirects landed. */
#pragma once

#include "frontier/env.h"

bool scope_covers(const frontier_env *env, const url *u);
void scope_add_seed(const frontier_env *env, const url *seed);
/* For the place where a seed's redirects end. */
void scope_add_landing(const frontier_env *env, const url *landing, const discovery *d);
/* As another frontier has told it. Gives whether it is new. */
bool scope_add_root(const frontier_env *env, span key, uint32_t domain);
