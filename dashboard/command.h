/* dashboard/command.h: runs a command of this program on the dashboard's crawl. Long work is done so, since a
 * process can be ended at any time and takes none of the crawler's memory. */
#pragma once

#include "base/json.h"
#include "dashboard/config.h"

#include <sys/types.h>

typedef struct {
    pid_t process; /* 0 once it has been waited for. */
    int complaints;
    bool has_failed;
    error failure;
} running_command;

/* `arguments` is a list of texts, which it takes. The command writes to `output`. */
bool command_start(running_command *c, const dashboard_config *config, json_t *arguments, int output,
                   error *err);
bool command_has_ended(running_command *c, bool waits);
void command_cancel(running_command *c); /* Accepts one that has ended. */
