/* control/remote_answers.h: answers a question (monitor/answer.h) for a whole cluster. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "cluster/server.h"

/* NULL on failure. `body` may be NULL. */
json_t *cluster_answer(const nats_address *address, const json_t *question, buf *body, error *err);
