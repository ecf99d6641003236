#include "base/reasons.h"

typedef struct {
    const char *name, *help;
    blame blame;
} row;

#define SKIP_AS_ROW(id, name, help) {name, help, BLAME_NOBODY},
static const row skips[] = {SKIP_REASONS(SKIP_AS_ROW)};

#define FAILURE_AS_ROW(id, name, blame, help) {name, help, BLAME_##blame},
static const row failures[] = {FAILURES(FAILURE_AS_ROW)};

static int find(const row *rows, int count, span name)
{
    for (int i = 0; i < count; i++)
        if (span_is(name, rows[i].name))
            return i;
    return 0;
}

const char *skip_name(skip_reason reason)
{
    return skips[reason].name;
}

const char *skip_help(skip_reason reason)
{
    return skips[reason].help;
}

skip_reason skip_by_name(span name)
{
    return (skip_reason)find(skips, SKIP_COUNT, name);
}

const char *failure_name(failure f)
{
    return failures[f].name;
}

const char *failure_help(failure f)
{
    return failures[f].help;
}

blame failure_blame(failure f)
{
    return failures[f].blame;
}

failure failure_by_name(span name)
{
    return (failure)find(failures, FAILURE_COUNT, name);
}
