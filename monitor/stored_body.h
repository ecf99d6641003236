/* monitor/stored_body.h: one version of one URL's body, or why there is none. */
#pragma once

#include "monitor/view.h"

/* The question has `url`, and may have at, visit, rendered and offset. NULL on failure. */
json_t *stored_body_answer(view *v, const json_t *question, buf *body, error *err);
