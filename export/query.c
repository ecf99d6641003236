#include "export/query.h"

#include "base/charset.h"
#include "base/headers.h"
#include "extract/picks.h"
#include "url/host.h"
#include "url/host_pattern.h"
#include "url/url.h"

#define AT(field) offsetof(query, field)

static const option filters[] = {
    {"host", OPTION_LIST, AT(hosts), "HOST", NULL,
     "Only this host and its www twin; *.example.com takes subdomains too", .heading = "Which URLs"},
    {"match", OPTION_LIST, AT(matches), "REGEX", NULL, "Only URLs that match"},
    {"status", OPTION_LIST, AT(statuses), "CODES", NULL, "Only these, as in 200,404,5xx"},
    {"type", OPTION_LIST, AT(types), "TYPES", NULL, "Only these media types, as in text/html,image/*,pdf"},
    {"after", OPTION_TIME, AT(after), "TIME", NULL,
     "Only what was fetched from then on: 2026-03-01, 2026-03-01T12:00Z, or 2h (ago)"},
    {"before", OPTION_TIME, AT(before), "TIME", NULL, "Only what was fetched before then"},
    {"limit", OPTION_COUNT, AT(limit), "N", NULL, "At most this many, or none"},
};

static const option rows[] = {
    {"format", OPTION_TEXT, AT(format), "NAME", NULL,
     "jsonl, csv, chunks, markdown, files, mirror, warc, wacz, links, skipped or queued (default: by the "
     "name of "
     "--output, "
     "or jsonl)",
     .heading = "Output"},
    {"output", OPTION_TEXT, AT(output), "PATH", NULL,
     "Write here, and not to stdout. A name that ends in .gz or .zst is compressed"},
    {"fields", OPTION_TEXT, AT(fields), "A,B", NULL,
     "The fields of each row; +A,B adds to the usual ones. They are listed below"},
    {"all", OPTION_FLAG, AT(all), NULL, NULL, "Also duplicates, redirects, errors, sitemaps and assets"},
    {"all-versions", OPTION_FLAG, AT(all_versions), NULL, NULL,
     "Every version of each page, and not only its latest"},
    {"since", OPTION_COUNT, AT(since), "CURSOR", NULL,
     "The feed of changes after this cursor, in order; 0 is its start", .most = UNLIMITED - 1},
    {"follow", OPTION_FLAG, AT(follow), NULL, NULL, "The same, and then wait for more"},
    {"until-done", OPTION_FLAG, AT(until_done), NULL, NULL, "Follow, but end when the crawl does"},
    {"main-content", OPTION_FLAG, AT(main_content), NULL, NULL,
     "Keep only the page's own content in text and Markdown: no menus, teasers or banners",
     .heading = "Text"},
    {"keep", OPTION_LIST, AT(keeps), "CSS", NULL, "Only these elements give text, Markdown and chunks"},
    {"drop", OPTION_LIST, AT(drops), "CSS", NULL, "These elements give none"},
    {"select", OPTION_LIST, AT(selects), "NAME=CSS", NULL,
     "Add a field with the first match's text. CSS@attribute takes that, and NAME[] all matches"},
    {"no-links", OPTION_FLAG, AT(no_links), NULL, NULL,
     "Leave the targets of links and images out of Markdown"},
    {"chunk-size", OPTION_COUNT, AT(chunk_size), "N", "2000", "The most characters of a chunk", 20, 10000000},
    {"language", OPTION_LIST, AT(languages), "CODES", NULL, "Only pages in these, as in de,en",
     .heading = "Which pages"},
    {"contains", OPTION_LIST, AT(contains), "WORDS", NULL,
     "Only pages whose title or text holds all these words or \"phrases\", in any case"},
    {"for", OPTION_CHOICE, AT(purpose), "any|search|ai-input|ai-train", "any",
     "Leave out pages whose publishers object to this use"},
    {"near-duplicates", OPTION_CHOICE, AT(near_duplicates), "keep|mark|drop", "keep",
     "What to do with a page whose text is nearly that of an earlier one"},
    {"split-size", OPTION_SIZE, AT(split_size), "SIZE", "none", "Begin a new WARC file after this much",
     .least = 1, .heading = "Sizes"},
    {"threads", OPTION_COUNT, AT(threads), "N", NULL, "Pages to work on at once (default: by the cores)", 1,
     256},
    {"memory", OPTION_SIZE, AT(memory), "SIZE", "512M", "Memory to work in, for all its processes together",
     64 * MIB, MIB * MIB},
};

const option_table FILTER_TABLE = {filters, COUNT_OF(filters)}, EXPORT_TABLE = {rows, COUNT_OF(rows)};

static bool read_hosts(query *q, error *err)
{
    const char *names;
    buf site = {0};
    bool ok = true;
    EACH_TEXT (q->hosts, names) {
        for (span rest = span_of(names), name; ok && (name = span_word(&rest)).len; site.len = 0) {
            ok = host_pattern_parse(name, &site) ||
                 FAIL(err, "--host needs a host name, not '%.*s'", SPAN_ARG(name));
            json_array_append_new(q->sites, json_text(buf_span(&site)));
        }
    }
    buf_free(&site);
    return ok;
}

static bool check_filters(query *q, error *err)
{
    const char *text;
    EACH_TEXT (q->matches, text)
        if (!pattern_set_add(&q->patterns, text, err))
            return false;
    EACH_TEXT (q->statuses, text)
        for (span rest = span_of(text), code; (code = span_word(&rest)).len;)
            if (code.len != 3 || !span_is_digits(span_first(code, span_ends(code, "xx") ? 1 : 3)))
                return FAIL(err, "--status needs codes such as 200, 404 or 5xx, not '%.*s'", SPAN_ARG(code));
    EACH_TEXT (q->languages, text)
        for (span rest = span_of(text), code; (code = span_word(&rest)).len;)
            if (span_index(code, '-') < 2 || span_index(code, '-') > 3)
                return FAIL(err, "--language needs codes such as de or pt-BR, not '%.*s'", SPAN_ARG(code));
    EACH_TEXT (q->contains, text) {
        fold_case(span_of(text), &q->words);
        buf_add_char(&q->words, ' ');
    }
    return read_hosts(q, err);
}

query *query_new(const json_t *given, error *err)
{
    query *q = mem_zeroed(sizeof *q);
    *q = (query){.given = options_pick(FILTER_TABLE, given), .sites = json_array()};
    json_object_update_new(q->given, options_pick(EXPORT_TABLE, given));
    bool ok = options_read(FILTER_TABLE, q->given, q, err) && options_read(EXPORT_TABLE, q->given, q, err) &&
              check_filters(q, err);
    if (!json_object_get(given, "limit"))
        q->limit = UNLIMITED;
    q->picks = json_pack("{sO? sO? sO?}", "select", q->selects, "keep", q->keeps, "drop", q->drops);
    ok = ok && picks_check(q->picks, err);
    q->follow |= q->until_done;
    q->is_feed = q->follow || json_object_get(given, "since");
    if (ok)
        return q;
    query_free(q);
    return NULL;
}

void query_free(query *q)
{
    if (!q)
        return;
    json_decref(q->given);
    json_decref(q->sites);
    json_decref(q->picks);
    pattern_set_free(&q->patterns);
    buf_free(&q->words);
    free(q);
}

bool query_takes_site(const query *q, span site)
{
    const char *pattern;
    EACH_TEXT (q->sites, pattern)
        if (host_pattern_matches(span_of(pattern), site))
            return true;
    return !json_array_size(q->sites);
}

bool query_takes_url(const query *q, span url_text)
{
    url u;
    bool on_host =
        !json_array_size(q->sites) || (url_view(url_text, &u) && query_takes_site(q, host_site(u.host)));
    return on_host && (pattern_set_is_empty(&q->patterns) || pattern_set_match(&q->patterns, url_text));
}

static bool takes_status(const query *q, int status)
{
    const char *codes;
    char code[8], family[8];
    snprintf(code, sizeof code, "%03d", status);
    snprintf(family, sizeof family, "%cxx", code[0]);
    EACH_TEXT (q->statuses, codes)
        for (span rest = span_of(codes), wanted; (wanted = span_word(&rest)).len;)
            if (span_is(wanted, code) || span_is(wanted, family))
                return true;
    return false;
}

bool query_takes_fetch(const query *q, const fetch_record *r)
{
    const char *types;
    bool has_type = !json_array_size(q->types);
    EACH_TEXT (q->types, types)
        has_type = has_type || media_type_is_among(r->media_type, types);
    return has_type && (!json_array_size(q->statuses) || takes_status(q, r->status)) &&
           r->fetched_at >= q->after && (!q->before || r->fetched_at < q->before) &&
           query_takes_url(q, r->url);
}

static bool takes_language(const query *q, span language)
{
    const char *codes;
    EACH_TEXT (q->languages, codes)
        for (span rest = span_of(codes), code; (code = span_word(&rest)).len;)
            if (language.len >= code.len && strncasecmp(language.ptr, code.ptr, code.len) == 0 &&
                (language.len == code.len || !is_alnum(language.ptr[code.len])))
                return true;
    return false;
}

bool query_takes_language(const query *q, span languages)
{
    for (span language; (language = span_word(&languages)).len;)
        if (takes_language(q, language))
            return true;
    return !json_array_size(q->languages);
}

static span next_word_or_phrase(span *rest)
{
    if (!span_begins(*rest, "\""))
        return span_word(rest);
    *rest = span_after(*rest, 1);
    return span_cut(rest, '"');
}

bool query_takes_text(const query *q, span title, span text)
{
    if (!q->contains)
        return true;
    buf folded = {0};
    fold_case(title, &folded);
    buf_add_char(&folded, '\n');
    fold_case(text, &folded);
    bool holds_all = true;
    for (span rest = buf_span(&q->words); holds_all && (rest = span_trim(rest)).len;) {
        span word = next_word_or_phrase(&rest);
        holds_all = !word.len || memmem(folded.ptr, folded.len, word.ptr, word.len);
    }
    buf_free(&folded);
    return holds_all;
}

bool query_narrows_text(const query *q)
{
    return q->main_content || q->keeps || q->drops;
}

bool query_judges_content(const query *q)
{
    return q->purpose || q->languages || q->contains;
}
