/* base/clock.h: time. Every time and duration in tiptoe is in microseconds. */
#pragma once

#include "base/span.h"

typedef int64_t usec;

#define MILLISECOND ((usec)1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define YEAR (365 * DAY)
/* Later than any deadline, and still safe to add to. */
#define NEVER ((usec)1 << 60)

usec clock_steady(void); /* Since boot, sleep included. It never jumps. */
usec clock_wall(void);   /* Since 1970. */
usec clock_process_cpu(void);
/* Tells one boot of one machine from another, and so whether steady times can be compared. */
uint64_t clock_boot_id(void);
int clock_year(usec wall);

typedef struct {
    uint64_t boot_id;
    usec steady, wall;
} moment;

moment moment_now(void);

/* Text by value, so that a call can stand in an argument list. */
typedef struct {
    char text[40];
} short_text;

short_text format_rfc3339(usec wall);
short_text format_utc(usec wall, const char *strftime_format);
short_text format_duration(usec duration);
short_text format_bytes(uint64_t bytes);

/* Reads 2026-03, 2026-03-01 or 2026-03-01T12:00[:00[.5]][Z|+01:00]. No zone means UTC. */
bool parse_rfc3339(span text, usec *wall);
