/* monitor/findings.h: what is wrong with a site, gathered page by page, and then listed by what it is about.
 */
#pragma once

#include "base/sorter.h"
#include "monitor/targets.h"

typedef enum {
    FOUND_BROKEN,
    FOUND_UNCHECKED,
    FOUND_BAD_CANONICAL,
    FOUND_SHARED_TITLE,
    FOUND_NO_TITLE,
    FOUND_ONLY_IN_SITEMAP,
    FINDING_KINDS
} finding_kind;

typedef enum {
    FAULT_OF_TARGET,
    FAULT_NO_ANCHOR,
    FAULT_ANCHOR_UNKNOWN,
    FAULT_NO_URL,
    FAULT_SCHEME,
    FAULT_IN_TEMPLATE
} fault;

typedef struct {
    finding_kind kind;
    span subject; /* A URL, or a title. */
    span page;    /* On which it was found. It may be empty. */
    span link;    /* That led to the subject, if that is another URL. */
    fault fault;
} site_finding;

void findings_add(sorter *all, const site_finding *f);
/* Gives the report a section of {count, items} for each kind. */
void findings_list(sorter *all, view *v, const json_t *elsewhere, size_t most, json_t *report);
