#include "base/clock.h"

#include "base/digest.h"
#include "base/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static usec read_clock(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

usec clock_steady(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

usec clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

usec clock_process_cpu(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

uint64_t clock_boot_id(void)
{
    buf id = {0};
    uint64_t hash =
        file_read_path("/proc/sys/kernel/random/boot_id", 64, &id) ? hash_of(buf_span(&id), 0) : 0;
    buf_free(&id);
    return hash;
}

static struct tm calendar_of(usec wall)
{
    time_t seconds = wall / SECOND;
    struct tm calendar = {0};
    gmtime_r(&seconds, &calendar);
    return calendar;
}

int clock_year(usec wall)
{
    return calendar_of(wall).tm_year + 1900;
}

short_text format_utc(usec wall, const char *strftime_format)
{
    short_text out = {""};
    struct tm calendar = calendar_of(wall);
    strftime(out.text, sizeof out.text, strftime_format, &calendar);
    return out;
}

short_text format_rfc3339(usec wall)
{
    return format_utc(wall, "%Y-%m-%dT%H:%M:%SZ");
}

short_text format_duration(usec duration)
{
    static const struct {
        usec from, unit;
        const char *name;
    } scales[] = {
        {2 * DAY, DAY, "days"}, {2 * HOUR, HOUR, "h"}, {2 * MINUTE, MINUTE, "min"}, {0, SECOND, "s"}};
    size_t i = 0;
    while (scales[i].from && duration < scales[i].from)
        i++;
    short_text out;
    double amount = (double)MAX(duration, 0) / (double)scales[i].unit;
    snprintf(out.text, sizeof out.text, amount < 100 ? "%.3g %s" : "%.0f %s", amount, scales[i].name);
    return out;
}

short_text format_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    short_text out;
    snprintf(out.text, sizeof out.text, "%.3g %s", amount, units[unit]);
    return out;
}

bool parse_rfc3339(span text, usec *wall)
{
    static const char *const forms[] = {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M",
                                        "%Y-%m-%d %H:%M",    "%Y-%m-%d",          "%Y-%m"};
    char copy[64];
    span_store(span_trim(text), copy, sizeof copy);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm calendar = {.tm_mday = 1};
        const char *rest = strptime(copy, forms[i], &calendar);
        if (!rest)
            continue;
        usec fraction = 0;
        if (*rest == '.')
            for (usec digit = SECOND / 10; is_digit(*++rest); digit /= 10)
                fraction += (*rest - '0') * digit;
        if (*rest && (!(rest = strptime(rest, "%z", &calendar)) || *rest))
            return false;
        long east = calendar.tm_gmtoff;
        *wall = (timegm(&calendar) - east) * SECOND + fraction;
        return *wall >= 0;
    }
    return false;
}

moment moment_now(void)
{
    static thread_local uint64_t boot_id;
    if (!boot_id)
        boot_id = clock_boot_id();
    return (moment){boot_id, clock_steady(), clock_wall()};
}
