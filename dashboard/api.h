/* dashboard/api.h: the JSON API. docs/api.md describes it. */
#pragma once

#include "dashboard/http.h"

bool api_check_numbers(const request *r, response *out); /* Responds if it gives false. */

json_t *question_in(const request *r, const char *name, json_int_t usual_limit);
void api_question(const request *r, const char *name, response *out);
void api_page(const request *r, response *out);
void api_findings(const request *r, response *out);
void api_samples(const request *r, response *out);
