/* frontier/part_relay.h: a part of a host that another frontier holds is fetched by that one, under the
 * host's pause. The request and the answer travel as events. */
#pragma once

#include "frontier/env.h"
#include "frontier/job.h"

void relay_ask(const frontier_env *env, const job *j);
job *relay_read_request(const frontier_env *env, const frontier_event *e); /* NULL if it is old or broken. */

void relay_answer(const frontier_env *env, const job *j);
/* Takes a piece of the job's answer, and gives whether that is whole now. */
bool relay_read_answer(const frontier_event *e, job *j);
