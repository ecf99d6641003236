/* Prints the CPU seconds that gumbo alone takes for the pages that the arguments name. */
#include "base/clock.h"
#include "base/file.h"

#include <gumbo.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    GumboOptions options = kGumboDefaultOptions;
    options.max_errors = 0;
    buf html = {0};
    usec total = 0;
    for (int i = 1; i < argc && file_read_path(argv[i], 16 * MIB, &html); i++, html.len = 0) {
        usec start = clock_process_cpu();
        gumbo_destroy_output(&options, gumbo_parse_with_options(&options, html.ptr, html.len));
        total += clock_process_cpu() - start;
    }
    buf_free(&html);
    printf("%.3f\n", (double)total / (double)SECOND);
    return 0;
}
