/* monitor/answer.h: every question that can be put to a store, by a command, the dashboard or a cluster's
 * client. A question is a JSON object whose "ask" names it. */
#pragma once

#include "base/json.h"
#include "storage/store.h"

/* NULL on failure. For "body", the decoded body is put in *body; or, if the answer has "stored", the stored
 * bytes from "offset" on, as many as fit. */
json_t *monitor_answer(store *s, const json_t *question, buf *body, error *err);
