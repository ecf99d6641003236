/* storage/readers.h: keeps a reader that is suspended from holding on to its snapshot, which would make the
 * writer's file grow. It stops only between transactions. */
#pragma once

#include "storage/env.h"

/* For a process that only reads: from now on Ctrl-Z waits for the end of its snapshots. */
void readers_defer_suspension(void);
void snapshot_begun(void);
void snapshot_ended(void);

/* For the writer. It frees the snapshots of readers that have died. One that SIGSTOP has caught within a
 * snapshot is let run on to the end of that. */
void readers_release(store *s);
