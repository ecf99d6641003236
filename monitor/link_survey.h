/* monitor/link_survey.h: reads the present version of each page, for its links, its anchors and its title. */
#pragma once

#include "monitor/findings.h"
#include "parser/document.h"

typedef struct link_survey link_survey;

link_survey *link_survey_new(view *v, const json_t *elsewhere, sorter *findings);
bool link_survey_wants(const fetch_record *r);
/* `number` is the fetch's in the view's log. */
void link_survey_add(link_survey *s, uint64_t number, const fetch_record *r, const document *doc);
/* Adds what only all the pages together show, and frees it. */
bool link_survey_end(link_survey *s, error *err);
