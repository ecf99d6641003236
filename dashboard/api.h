/* dashboard/api.h: the JSON API. docs/api.md describes it. */
#pragma once

#include "dashboard/http.h"

bool api_check_numbers(const request *r, response *out); /* Responds if it gives false. */
json_t *changes_question(const request *r, json_int_t limit);
void api_question(const request *r, const char *name, response *out);
void api_page(const request *r, response *out);
void api_control(const request *r, response *out);
