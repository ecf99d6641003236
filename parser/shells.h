/* parser/shells.h: pages that may need their scripts to show anything. */
#pragma once

#include "parser/document.h"

#define LITTLE_TEXT ((size_t)200) /* A page with less may be a shell. */

typedef struct {
    size_t text;  /* Bytes that are shown, outside links, headers, footers and menus. White space does not
                     count. */
    size_t links; /* Of the whole page. */
    bool has_script;
    bool has_empty_mount; /* An element that is named as an application's root, and holds nothing. */
} page_measure;

/* It stops once it has found `enough` text. */
page_measure measure_page(const document *doc, size_t enough);
bool looks_like_shell(const document *doc);
