/* tests/extract/manuals.h: checks each page of the installed PostgreSQL and Python manuals. */
#pragma once

#include "base/file.h"
#include "tests/support/support.h"

#include <ftw.h>

static bool (*page_check)(span html);
static int pages_checked;

static inline int check_file(const char *path, const struct stat *info, int kind)
{
    buf html = {0};
    if (kind == FTW_F && span_ends(span_of(path), ".html") &&
        file_read_path(path, (size_t)info->st_size, &html)) {
        require(page_check(buf_span(&html)), "%s", path);
        pages_checked++;
    }
    buf_free(&html);
    return 0;
}

static inline void check_manuals(bool (*check)(span html))
{
    page_check = check;
    ftw("/usr/share/doc/postgresql-doc-15/html", check_file, 8);
    ftw("/usr/share/doc/python3.11/html/", check_file, 8);
    ck_assert_msg(pages_checked > 1000, "install postgresql-doc-15 and python3.11-doc");
}
