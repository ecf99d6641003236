/* frontier/revisits.h: visits to URLs that the crawl already has. They wait in a second queue of their host,
 * ordered by time, and are fed beside its new URLs under the same pause. A URL stays fetched meanwhile. */
#pragma once

#include "frontier/url_state.h"

/* Just after a visit. */
void revisit_schedule(const frontier_env *env, url_record *r, bool has_changed);
/* By --refresh, in seconds; or 0. */
int64_t revisit_time(const frontier_env *env, const url_record *r);
void revisit_at(url_states *us, known_url *k, usec time);
/* At once, and after its host's robots.txt, whose rules and wishes may have changed as well. */
void revisit_on_order(url_states *us, known_url *k);
/* At once, to render what is stored of it. */
void revisit_for_browser(url_states *us, known_url *k);
/* After a change of --refresh. */
void revisit_reschedule(url_states *us, url_key key);
/* A sitemap or a feed says when it last changed. */
void revisit_note_modified(url_states *us, known_url *k, usec modified);
