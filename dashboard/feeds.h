/* dashboard/feeds.h: what the dashboard serves as a feed: server-sent events, and Atom. */
#pragma once

#include "dashboard/http.h"

void feed_status(const request *r, response *out);
void feed_changes(const request *r, response *out);
void feed_atom(const request *r, response *out);
