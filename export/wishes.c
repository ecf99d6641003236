#include "export/wishes.h"

#include "base/headers.h"
#include "dedup/keys.h"
#include "parser/directives.h"
#include "robots/robots.h"
#include "storage/bodies.h"
#include "storage/lookup.h"

#define SITES 512
#define MOST_BOOK_BYTES (4 * MIB) /* Of the files that were read. */

#define WISH_AS_NAME(id, name) name,
static const char *const wish_names[] = {WISHES(WISH_AS_NAME)};

typedef struct {
    buf origin, signal;
    json_t *tdmrep;
} site;

struct site_book {
    site sites[SITES]; /* By a hash of the origin. */
    size_t bytes;
    coder *coder;
    buf text, lines;
};

const char *wish_name(unsigned wish)
{
    return wish_names[wish];
}

site_book *site_book_new(void)
{
    site_book *book = mem_zeroed(sizeof *book);
    book->coder = coder_new();
    return book;
}

static void forget_site(site *s)
{
    buf_free(&s->origin);
    buf_free(&s->signal);
    json_decref(s->tdmrep);
    s->tdmrep = NULL;
}

static void forget_all(site_book *book)
{
    for (size_t i = 0; i < SITES; i++)
        forget_site(&book->sites[i]);
    book->bytes = 0;
}

void site_book_free(site_book *book)
{
    forget_all(book);
    coder_free(book->coder);
    buf_free(&book->text);
    buf_free(&book->lines);
    free(book);
}

static json_t *load_tdmrep(site_book *book, txn *t, span origin)
{
    fetch_record fetch;
    buf_set(&book->text, origin);
    buf_add_text(&book->text, TDMREP_PATH);
    if (!fetch_after_redirects(t, &book->text, &fetch) || !status_is_success(fetch.status) ||
        !body_load(t, book->coder, fetch_served(&fetch), &book->text))
        return NULL;
    span text = buf_span(&book->text);
    charset_take_bom(&text);
    book->bytes += text.len;
    return json_read(text);
}

static void load_signal(txn *t, const char *token, const url *u, buf *out)
{
    host_id id = host_id_of(u->host);
    host_record h;
    host_record_get(t, id, &h);
    span file = robots_file_get(t, id, origin_of_url(&h, u));
    host_record_free(&h);
    robots *rules = robots_parse(span_search(file, "content-signal") < file.len ? file : SPAN(""), token);
    buf_set(out, robots_content_signal(rules));
    robots_free(rules);
}

static const site *site_of(site_book *book, txn *t, const char *token, const url *u)
{
    site *s = &book->sites[hash_of(u->origin, 0) % SITES];
    if (span_equal(u->origin, buf_span(&s->origin)))
        return s;
    if (book->bytes > MOST_BOOK_BYTES)
        forget_all(book);
    forget_site(s);
    buf_set(&s->origin, u->origin);
    load_signal(t, token, u, &s->signal);
    book->bytes += s->signal.len;
    s->tdmrep = load_tdmrep(book, t, u->origin);
    return s;
}

typedef struct {
    size_t path_len;
    span uses;
} signal_line;

static int compare_lines(const void *left, const void *right)
{
    const signal_line *a = left, *b = right;
    return a->path_len != b->path_len ? (a->path_len > b->path_len ? 1 : -1)
                                      : (a->uses.ptr > b->uses.ptr) - (a->uses.ptr < b->uses.ptr);
}

/* A line may begin with the paths that it is about. The longest comes last, and so has the last word. */
static void add_signals(site_book *book, span signal, const url *u)
{
    book->lines.len = 0;
    while (signal.len) {
        span line = span_cut(&signal, '\n'), rest = line, first = span_word(&rest);
        signal_line found = span_begins(first, "/") ? (signal_line){first.len, rest} : (signal_line){0, line};
        if (!found.path_len || robots_pattern_matches(first, url_request_target(u)))
            BUF_PUSH(&book->lines, found);
    }
    if (book->lines.len)
        qsort(book->lines.ptr, BUF_COUNT(book->lines, signal_line), sizeof(signal_line), compare_lines);
    BUF_EACH (book->lines, const signal_line, line)
        buf_printf(&book->text, "%.*s,", SPAN_ARG(line->uses));
}

static bool reserves_mining(const json_t *tdmrep, const url *u)
{
    size_t i;
    json_t *rule;
    json_array_foreach (tdmrep, i, rule)
        if (robots_pattern_matches(json_span(json_object_get(rule, "location")), url_request_target(u)))
            return json_get_int(rule, "tdm-reservation") == 1 ||
                   strcmp(json_get_text(rule, "tdm-reservation"), "1") == 0;
    return false;
}

span site_book_look_up(site_book *book, txn *t, const char *token, span url_text)
{
    url u;
    if (!url_view(url_text, &u))
        return SPAN("");
    const site *s = site_of(book, t, token, &u);
    book->text.len = 0;
    add_signals(book, buf_span(&s->signal), &u);
    buf_add_text(&book->text, reserves_mining(s->tdmrep, &u) ? "tdm=no" : "");
    return buf_span(&book->text);
}

/* "ai-train=no, search = yes". A later word on one use replaces an earlier. */
static void read_signals(span signals, unsigned *wishes)
{
    static const char *const uses[WISH_COUNT] = {[WISH_TDM] = "tdm",
                                                 [WISH_NO_SEARCH] = "search",
                                                 [WISH_NO_AI_INPUT] = "ai-input",
                                                 [WISH_NO_AI_TRAIN] = "ai-train"};
    while (signals.len) {
        span value = span_cut(&signals, ','), use = span_trim(span_cut(&value, '='));
        for (unsigned wish = 0; wish < WISH_COUNT; wish++)
            if (uses[wish] && span_is(use, uses[wish]))
                *wishes = span_is(span_trim(value), "no") ? *wishes | 1U << wish : *wishes & ~(1U << wish);
    }
}

unsigned wishes_of(span of_site, span headers, const facts *found)
{
    unsigned wishes = 0;
    read_signals(of_site, &wishes);
    read_signals(headers_get(headers, "content-signal"), &wishes);
    if (found->tdm_reservation.len) /* A page's own word overrides the site's. */
        read_signals(span_is(buf_span(&found->tdm_reservation), "1") ? SPAN("tdm=no") : SPAN("tdm=yes"),
                     &wishes);
    for (unsigned wish = 0; wish < WISH_TDM && found->directives.len; wish++)
        wishes |= (unsigned)directives_have(buf_span(&found->directives), wish_names[wish]) << wish;
    return wishes;
}

bool wishes_object_to(unsigned wishes, purpose use)
{
    static const unsigned objections[] = {
        [USE_SEARCH] = 1 << WISH_NOINDEX | 1 << WISH_NO_SEARCH,
        [USE_AI_INPUT] = 1 << WISH_NOAI | 1 << WISH_TDM | 1 << WISH_NO_AI_INPUT,
        [USE_AI_TRAIN] = 1 << WISH_NOAI | 1 << WISH_TDM | 1 << WISH_NO_AI_TRAIN,
    };
    return wishes & objections[use];
}
