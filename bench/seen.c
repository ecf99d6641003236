/* Times the check for a seen URL on a crawl's folder, with and without the Bloom filter, and with a warm and
 * a cold page cache. The arguments are the folder and the number of its hosts, which are named h0.test and
 * on.
 */
#include "frontier/core.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define URLS 100000

typedef struct {
    const char *folder;
    uint64_t hosts;
    bool is_cold, has_filter;
} trial;

static void drop_from_page_cache(const char *folder)
{
    buf path = {0};
    buf_printf(&path, "%s/data.mdb", folder);
    int fd = open(buf_text(&path), O_RDONLY | O_CLOEXEC);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    close(fd);
    buf_free(&path);
}

/* Gives microseconds for each new URL: to look it up, or to admit it too. */
static double time_urls(frontier *f, uint64_t hosts, bool admits)
{
    buf text = {0};
    usec start = clock_steady();
    for (uint64_t i = 0, seed = random_number(); i < URLS; i++, text.len = 0) {
        unsigned long long n = hash_of((span){(const char *)&i, sizeof i}, seed);
        buf_printf(&text, "http://h%llu.test/new/%llx", n % hosts, n);
        offer o = {.discovery.depth = 1};
        url_view(buf_span(&text), &o.url);
        url_key key = admits ? (url_key){{0}} : url_key_of(&o.url);
        if (admits)
            frontier_admit(f, &o);
        else
            ledger_find(f, &key, &(url_record){0});
        frontier_checkpoint(f);
    }
    frontier_commit(f, &(error){""});
    buf_free(&text);
    return (double)(clock_steady() - start) / URLS;
}

static frontier *open_frontier(const char *folder, store **s)
{
    error err;
    frontier *f =
        (*s = store_open(folder, STORE_WRITE, &err)) ? frontier_open(*s, NULL, moment_now(), &err) : NULL;
    if (!f) {
        fprintf(stderr, "%s\n", err.text);
        exit(EXIT_FAILURE);
    }
    return f;
}

/* Filling the filter reads every key. Mapped pages cannot be dropped, so the store is then opened anew. */
static double run(trial t, bool admits, usec *filling)
{
    store *s;
    frontier *f = open_frontier(t.folder, &s);
    usec start = clock_steady();
    for (seen_start(f); !f->seen_is_whole;)
        seen_fill_some(f);
    *filling = clock_steady() - start;
    bloom *filter = f->seen;
    f->seen = NULL;
    frontier_close(f);
    store_close(s);
    if (t.is_cold)
        drop_from_page_cache(t.folder);
    f = open_frontier(t.folder, &s);
    f->seen_is_whole = t.has_filter;
    f->seen = t.has_filter ? filter : NULL;
    double each = time_urls(f, t.hosts, admits);
    bloom_free(t.has_filter ? NULL : filter);
    frontier_close(f);
    store_close(s);
    return each;
}

int main(int argc, char **argv)
{
    trial t = {argc == 3 ? argv[1] : NULL};
    if (!t.folder || !span_to_number(span_of(argv[2]), &t.hosts) || !t.hosts)
        return EXIT_FAILURE;
    json_setup();
    for (int kind = 0; kind < 4; kind++) {
        usec filling;
        t.is_cold = kind & 2;
        t.has_filter = kind & 1;
        double check = run(t, false, &filling), admitting = run(t, true, &filling);
        printf("%s, %s the filter: %.2f us to check a new URL, %.2f us to admit it (filling took %.2f s)\n",
               t.is_cold ? "cold" : "warm", t.has_filter ? "with" : "without", check, admitting,
               (double)filling / (double)SECOND);
    }
    return 0;
}
