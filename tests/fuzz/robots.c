#include "robots/robots.h"
#include "tests/fuzz/fuzz.h"

/* The first line is a path, and the rest a file. */
void fuzz(span input)
{
    span target = span_cut(&input, '\n');
    robots *rules = robots_parse(input, "tiptoe");
    robots_verdict verdict = robots_check(rules, target);
    insist((verdict.allowed || verdict.line) && robots_crawl_delay(rules) >= 0);
    robots_free(rules);
}
