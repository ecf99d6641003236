/* The NEON path must find just what the plain one does, which the other tests compare with gumbo. This is a
 * program of its own, since Debian has no Check to cross-build with. Its arguments are pages. */
#include "tests/parser/bad_html.h"

#include <stdio.h>

#define GENERATED_PAGES 30000

static uint64_t pick(uint64_t below)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % below;
}

static bool read_page(const char *path, buf *html)
{
    FILE *file = fopen(path, "re");
    for (size_t got; file && (got = fread(buf_room(html, KIB), 1, KIB, file));)
        html->len += got;
    return file && fclose(file) == 0;
}

int main(int argc, char **argv)
{
    buf html = {0};
    int wrong = 0;
    for (int i = 0; i < GENERATED_PAGES; i++, html.len = 0) {
        make_bad_html(&html, pick);
        wrong += !paths_agree(buf_span(&html));
    }
    for (int i = 1; i < argc; i++, html.len = 0)
        wrong += !read_page(argv[i], &html) || !paths_agree(buf_span(&html));
    buf_free(&html);
    printf("%s differs from plain C on %d of %d pages\n", tags_instruction_set(), wrong,
           GENERATED_PAGES + argc - 1);
    return wrong || strcmp(tags_instruction_set(), "NEON") != 0;
}
