/* export/prepare.h: decodes and parses an entry, as far as its export needs. */
#pragma once

#include "export/plan.h"
#include "extract/extractor.h"
#include "extract/language.h"

#define BODY_COPIES 4

/* It belongs to one thread. */
typedef struct {
    const export_plan *plan;
    size_t memory; /* That a page may take. */
    coder *coder;
    extractor *extractor;
    language_detector languages;
    buf decoded;
} preparer;

preparer preparer_new(const export_plan *plan, size_t memory);
void preparer_free(preparer *p);

/* The memory that preparing it can take. */
size_t preparing_memory(const export_plan *plan, const fetch_record *r);
/* Fills in a row that has its entry. */
bool prepare_row(preparer *p, row *r, error *err);
