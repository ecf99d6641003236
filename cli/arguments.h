/* cli/arguments.h: from the words after a command's name, and any settings file, to an invocation. */
#pragma once

#include "cli/command.h"

/* argv[0] is the command's name. End *call with invocation_free, whatever the result. */
bool arguments_parse(const command *c, int argc, char **argv, invocation *call, error *err);
void invocation_free(invocation *call);
