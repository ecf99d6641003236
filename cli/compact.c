#include "maintenance/compact.h"

#include "base/log.h"
#include "cli/command.h"
#include "monitor/print.h"

static const option rows[] = {
    {"keep", OPTION_COUNT, offsetof(compact_plan, keep), "N", "none",
     "Drop the bodies of all but the newest N versions of each page", .least = 1},
    {"before", OPTION_COUNT, offsetof(compact_plan, before), "CURSOR", NULL,
     "Drop the bodies up to and including this cursor, which you have exported. Their checksums stay",
     .most = UNLIMITED - 1},
};
static const option_table OWN = {rows, COUNT_OF(rows)};

static int run(invocation *call)
{
    error err;
    compact_plan plan = {0};
    compact_result result;
    if (!read_own_options(call, &plan, &err))
        return fail_usage(call, &err);
    if (!compact_crawl(call->folder, &plan, &result, &err))
        return fail_work(&err);
    say("%s before, %s now; the bodies of %s fetches were dropped", format_bytes(result.bytes_before).text,
        format_bytes(result.bytes_after).text, format_count((int64_t)result.dropped).text);
    return EXIT_SUCCESS;
}

const command COMPACT_COMMAND = {"compact",
                                 "",
                                 0,
                                 0,
                                 "Give disk space back",
                                 "The crawl must be stopped, and the disk needs room for the new copy. It is "
                                 "safe to kill. Without options it drops nothing.",
                                 "tiptoe compact\ntiptoe compact --keep 3\ntiptoe compact --before 120000",
                                 {&OWN},
                                 .run = run};
