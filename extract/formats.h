/* extract/formats.h: the functions that fill the table in extractor.c. Only a child process may call them. */
#pragma once

#include "extract/extraction.h"

void html_extract(const document *doc, unsigned wanted, extraction *out);
void pdf_extract(const document *doc, unsigned wanted, extraction *out);
