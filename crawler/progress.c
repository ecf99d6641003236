#include "crawler/progress.h"

#include "base/log.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define SAMPLE_EVERY (500 * MILLISECOND)
#define FIRST_PLAIN_LINE (10 * SECOND)
#define LONGEST_PLAIN_GAP (5 * MINUTE)
#define LARGE_CRAWL_PAGES 10000
#define LARGE_CRAWL_HOSTS 100

static const char *const wait_names[WAIT_KINDS] = {
    [WAIT_DELAY] = "delay",
    [WAIT_CRAWL_DELAY] = "crawl-delay",
    [WAIT_BACKOFF] = "back-off",
    [WAIT_ADDRESS] = "address-delay",
    [WAIT_DNS] = "dns",
    [WAIT_CONNECTION] = "connections",
    [WAIT_REPLY] = "servers",
    [WAIT_WRITER] = "nothing",
    [WAIT_BANDWIDTH] = "bandwidth",
};

static progress_sample sample_of(const progress *p, const frontier *f)
{
    const crawl_state *state = frontier_state(f);
    return (progress_sample){frontier_now(f), clock_process_cpu(), p->committing, state->requests,
                             state->bytes};
}

void progress_start(progress *p, const frontier *f, unsigned threads)
{
    usec now = frontier_now(f);
    *p = (progress){.is_terminal = isatty(STDERR_FILENO),
                    .threads = threads,
                    .started = now,
                    .next_sample = now + SAMPLE_EVERY,
                    .next_line = now + FIRST_PLAIN_LINE,
                    .count = 1,
                    .live = json_object()};
    p->samples[0] = sample_of(p, f);
}

void progress_end(progress *p)
{
    if (p->is_terminal)
        say_lines(SPAN(""));
}

static const char *limit_of(const progress *p, const progress_sample *old, const progress_sample *now,
                            const unsigned *waits, bool is_crowded)
{
    usec elapsed = now->time - old->time;
    if ((now->committing - old->committing) * 10 > elapsed * 7)
        return "disk";
    if ((now->cpu - old->cpu) * 10 > elapsed * p->threads * 8)
        return "cpu";
    if (is_crowded && !waits[WAIT_BANDWIDTH] && !waits[WAIT_CONNECTION])
        return "places";
    wait_kind most = WAIT_WRITER;
    for (wait_kind kind = 0; kind < WAIT_WRITER; kind++)
        if (waits[kind] && (most == WAIT_WRITER || waits[kind] > waits[most]))
            most = kind;
    /* While any host is ready and cannot start, that is what holds the crawl back. */
    return wait_names[waits[WAIT_BANDWIDTH]    ? WAIT_BANDWIDTH
                      : waits[WAIT_CONNECTION] ? WAIT_CONNECTION
                                               : most];
}

static void show(progress *p, const frontier *f, double rate)
{
    const crawl_state *state = frontier_state(f);
    int64_t skipped = 0;
    for (skip_reason reason = 0; reason < SKIP_COUNT; reason++)
        skipped += state->totals.skipped[reason];
    error line;
    error_set(&line, "%lld fetched, %lld queued, %lld failed, %lld skipped, %.1f/s, %s, %s",
              (long long)state->totals.fetched, (long long)state->totals.queued,
              (long long)state->totals.failed, (long long)skipped, rate,
              format_bytes((uint64_t)state->bytes).text,
              format_duration((frontier_now(f) - p->started) / SECOND * SECOND).text);
    struct winsize window = {0};
    if (p->is_terminal) {
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
        say_progress(span_first(span_of(line.text), window.ws_col ? window.ws_col - 1U : 79));
    } else if (frontier_now(f) >= p->next_line) {
        say("%s", line.text);
        p->next_line =
            frontier_now(f) + MIN((frontier_now(f) - p->started) / 2 + FIRST_PLAIN_LINE, LONGEST_PLAIN_GAP);
    }
}

static void remind_of_contact(progress *p, const frontier *f)
{
    const settings *s = frontier_settings(f);
    const crawl_state *state = frontier_state(f);
    if (p->was_reminded || s->contact || strchr(s->agent, '@') || strstr(s->agent, "://") ||
        (state->totals.fetched + state->totals.queued < LARGE_CRAWL_PAGES &&
         state->hosts < LARGE_CRAWL_HOSTS))
        return;
    say("this is a large crawl. Please add --contact with a URL or a mail address, so that site owners can "
        "reach you");
    p->was_reminded = true;
}

bool progress_tick(progress *p, frontier *f, scheduler *s)
{
    remind_of_contact(p, f);
    if (frontier_now(f) < p->next_sample)
        return false;
    p->next_sample = frontier_now(f) + SAMPLE_EVERY;
    progress_sample now = sample_of(p, f),
                    old = p->samples[p->count < PROGRESS_SAMPLES ? 0 : p->count % PROGRESS_SAMPLES];
    p->samples[p->count++ % PROGRESS_SAMPLES] = now;
    double seconds = (double)(now.time - old.time) / (double)SECOND,
           rate = (double)MAX(now.requests - old.requests, 0) / seconds;
    unsigned waits[WAIT_KINDS];
    scheduler_census(s, frontier_now(f), waits);
    const char *limit =
        frontier_is_offline(f) ? "network" : limit_of(p, &old, &now, waits, frontier_is_crowded(f));
    if (frontier_pages_in_browser(f) && strcmp(limit, wait_names[WAIT_WRITER]) == 0)
        limit = "browser";
    /* A crawl that is only waiting commits nothing else, and `status` should still see this. */
    bool is_news = strcmp(limit, json_get_text(p->live, "limited_by")) != 0 ||
                   waits[WAIT_REPLY] != json_get_int(p->live, "in_flight") ||
                   (rate == 0 && json_get_real(p->live, "rate") != 0);
    json_put(p->live, "rate", json_real((double)(int64_t)(rate * 100) / 100));
    json_put_int(p->live, "bytes_per_second", (int64_t)((double)(now.bytes - old.bytes) / seconds));
    json_put_text(p->live, "limited_by", limit);
    if (is_news)
        progress_store(p, f, s);
    show(p, f, rate);
    return true;
}

void progress_store(progress *p, frontier *f, scheduler *s)
{
    json_put_int(p->live, "in_browser", (int64_t)frontier_pages_in_browser(f));
    json_put_int(p->live, "in_flight", scheduler_in_flight(s));
    txn_put_json(frontier_txn(f), TABLE_META, SPAN("live"), p->live);
}
