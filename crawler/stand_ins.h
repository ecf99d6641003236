/* crawler/stand_ins.h: replies that stand in for the page: a bot challenge, or a demand to sign in again. */
#pragma once

#include "fetch/request.h"
#include "frontier/job.h"
#include "parser/links.h"

/* Makes such a reply a failure of the job, and gives true. `links` tells what was found in it, and may be
 * NULL. */
bool refuse_stand_in(job *j, const fetch_reply *reply, const document *doc, const link_sink *links);
