#include "export/prepare.h"

#include "base/headers.h"
#include "extract/budget.h"
#include "parser/content_types.h"
#include "storage/bodies.h"

#define TOO_LARGE "it is too large for --memory"

preparer preparer_new(const export_plan *plan, size_t memory)
{
    return (preparer){plan, memory, coder_new(), extractor_new()};
}

void preparer_free(preparer *p)
{
    coder_free(p->coder);
    extractor_free(p->extractor);
    language_detector_free(&p->languages);
    buf_free(&p->decoded);
}

static unsigned parts_wanted(const export_plan *plan, unsigned needs)
{
    static const unsigned wants[][2] = {{NEED_TEXT, WANT(PART_TEXT)},
                                        {NEED_MARKDOWN, WANT(PART_MARKDOWN)},
                                        {NEED_BYLINE, WANT_BYLINE},
                                        {NEED_ANCHORS, WANT(PART_LINKS)},
                                        {NEED_MAIN_TEXT, WANT(PART_MAIN_TEXT)},
                                        {NEED_HEADINGS, WANT(PART_HEADINGS)},
                                        {NEED_PICKED, WANT(PART_PICKED)},
                                        {NEED_ITEMS, WANT(PART_ITEMS)}};
    unsigned parts = 0;
    for (size_t i = 0; i < COUNT_OF(wants); i++)
        parts |= needs & wants[i][0] ? wants[i][1] : 0;
    return !parts ? 0
                  : parts | (plan->query->main_content ? WANT_MAIN_CONTENT : 0) |
                        (plan->query->no_links ? WANT_NO_LINKS : 0);
}

size_t preparing_memory(const export_plan *plan, const fetch_record *r)
{
    unsigned needs = plan->selection.needs;
    return parts_wanted(plan, needs) || (needs & NEED_LANGUAGE)
               ? extraction_memory(r->size + r->rendered.size, span_is(r->media_type, "application/pdf"))
           : needs & NEED_BODY ? BODY_COPIES * (r->size + r->rendered.size)
                               : 0;
}

static void unpack(preparer *p, row *r, span stored, span codings, body_ref body, buf *out)
{
    char names[32];
    span_store(codings, names, sizeof names);
    r->entry.is_damaged |= !body_unpack(p->coder, stored, names, body, &p->decoded);
    if (p->decoded.len > p->decoded.cap / 4)
        buf_swap(out, &p->decoded);
    else /* The decoder leaves far more room than a small row needs. */
        buf_set(out, buf_span(&p->decoded));
    buf_reset(&p->decoded);
}

/* As "de", "pt-BR" or "en_US" is, and a template's "{{lang}}" is not. */
static bool is_language_tag(span tag)
{
    size_t letters = 0;
    while (letters < tag.len && is_letter(tag.ptr[letters]))
        letters++;
    for (size_t i = letters; i < tag.len; i++)
        if (tag.ptr[i] != '-' && tag.ptr[i] != '_' && (i == letters || !is_alnum(tag.ptr[i])))
            return false;
    return letters == 2 || letters == 3;
}

static bool names_languages(span list)
{
    for (span tag; (tag = span_word(&list)).len;)
        if (!is_language_tag(tag))
            return false;
    return true;
}

static void read_facts(row *r)
{
    char token[64];
    span_store(r->entry.token, token, sizeof token);
    document addressed = r->document;
    addressed.robots_token = token;
    document_facts(&addressed, &r->facts);
    if (!names_languages(buf_span(&r->facts.language))) {
        span declared = headers_get(addressed.headers, "content-language");
        buf_set(&r->facts.language, names_languages(declared) ? declared : SPAN(""));
    }
    r->wishes = wishes_of(r->entry.site_wishes, r->entry.record.response, &r->facts);
}

static bool extract(preparer *p, row *r, unsigned needs, error *err)
{
    const fetch_record *record = &r->entry.record;
    bool lacks_language = (needs & NEED_LANGUAGE) && !r->facts.language.len;
    unsigned parts = parts_wanted(p->plan, needs | (lacks_language ? NEED_MAIN_TEXT : 0));
    if (!parts)
        return true;
    if (!span_is(record->media_type, "application/pdf") && preparing_memory(p->plan, record) > p->memory) {
        buf_add_text(&r->extraction.problem, TOO_LARGE);
        return true;
    }
    if (!extractor_run(p->extractor, &r->document, (wanted){parts, p->plan->query->picks}, &r->extraction,
                       err))
        return false;
    span main_text = buf_span(&r->extraction.parts[PART_MAIN_TEXT]);
    if (lacks_language)
        language_detect(&p->languages, main_text, &r->facts.language);
    if ((needs & NEED_MAIN_TEXT) && fetch_is_page(record))
        signature_of(main_text, &r->signature);
    return true;
}

static bool prepare_version(preparer *p, row *r, unsigned needs, error *err)
{
    const query *q = p->plan->query;
    entry *e = &r->entry;
    bool has_body = fetch_keeps_body(&e->record) && (needs & NEED_BODY) && !e->is_too_large;
    if (e->record.has_body && !has_body && parts_wanted(p->plan, needs) &&
        (!e->is_too_large || content_type_of(&(document){.media_type = e->record.media_type})->text))
        buf_add_text(&r->extraction.problem,
                     e->is_too_large ? TOO_LARGE : "tiptoe compact or crawl --keep has dropped its body");
    if (has_body && !e->is_damaged)
        unpack(p, r, e->stored, e->codings, fetch_served(&e->record), &r->body);
    if (has_body && !e->is_damaged && e->record.rendered.size)
        unpack(p, r, e->rendered, SPAN("zstd"), e->record.rendered, &r->rendered);
    r->document = (document){.headers = e->record.response,
                             .media_type = e->record.media_type,
                             .body = buf_span(r->rendered.len ? &r->rendered : &r->body),
                             .is_rendered = r->rendered.len};
    if (e->is_damaged || !url_view(e->record.url, &r->document.url))
        return true;
    if (needs & NEED_FACTS)
        read_facts(r);
    r->objects = wishes_object_to(r->wishes, q->purpose);
    bool ok = !has_body || r->objects || extract(p, r, needs, err);
    r->is_unwanted =
        r->objects || (fetch_is_page(&e->record) && !query_takes_language(q, buf_span(&r->facts.language))) ||
        !query_takes_text(q, buf_span(&r->facts.title), buf_span(&r->extraction.parts[PART_TEXT]));
    return ok;
}

/* What is left says only that the page is no longer to be had. */
static void withdraw(row *r)
{
    row was = *r;
    *r = (row){was.entry, {.url = was.document.url}, .wishes = was.wishes, .objects = was.objects};
    row_free(&was);
    r->entry.is_withdrawn = true;
    r->entry.record.has_body = false;
    r->entry.record.change = CHANGE_GONE;
}

static bool is_unread(const row *r)
{
    return r->entry.is_damaged || r->extraction.problem.len || (r->entry.record.marks & MARK_DROPPED) ||
           r->entry.is_too_large;
}

static bool has_same_content(const export_plan *plan, const row *a, const row *b)
{
    static const part texts[] = {PART_TEXT, PART_MARKDOWN, PART_HEADINGS};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (!span_equal(buf_span(&a->extraction.parts[texts[i]]), buf_span(&b->extraction.parts[texts[i]])))
            return false;
    return fields_have_same_content(&plan->context.fields, a, b);
}

static change change_between(const export_plan *plan, const row *earlier, const row *r)
{
    change stored = r->entry.record.change;
    if (earlier->is_unwanted)
        return CHANGE_NEW;
    if (is_unread(earlier))
        return plan->selection.shows_markup ? CHANGE_TEXT : stored;
    if (!has_same_content(plan, earlier, r))
        return CHANGE_TEXT;
    return query_narrows_text(plan->query) ? CHANGE_MARKUP : stored;
}

/* The store knows what happened to the whole page. The feed says what happened to the part that it exports.
 */
static bool judge_change(preparer *p, row *r, unsigned needs, error *err)
{
    row earlier = {0};
    if (r->entry.record.change == CHANGE_GONE ||
        !entry_decode(&(wire){r->entry.earlier, false}, &earlier.entry))
        return true;
    bool ok = prepare_version(p, &earlier, needs, err);
    r->entry.record.change = change_between(p->plan, &earlier, r);
    row_free(&earlier);
    return ok;
}

/* A reader hears that a page is gone unless its earlier version shows that it was never exported. */
static bool tell_of_gone(preparer *p, row *r, error *err)
{
    row earlier = {0};
    bool ok = true;
    if (entry_decode(&(wire){r->entry.earlier, false}, &earlier.entry)) {
        earlier.entry.site_wishes = SPAN(""); /* They are today's, and may not have held then. */
        ok = prepare_version(p, &earlier, p->plan->selection.needs, err);
    }
    if (earlier.objects || (earlier.is_unwanted && !is_unread(&earlier)))
        r->is_unwanted = true;
    else
        withdraw(r);
    row_free(&earlier);
    return ok;
}

/* Of the pages that a filter leaves out, a folder loses only those that object or are gone. */
static bool leave_out(preparer *p, row *r, error *err)
{
    const export_plan *plan = p->plan;
    const fetch_record *f = &r->entry.record;
    bool is_gone = !f->failure && (!status_is_success(f->status) || f->location.len);
    if (plan->selection.withdrawn && (r->objects || is_gone))
        withdraw(r);
    bool is_told = plan->query->is_feed && plan->format->fields && !plan->format->writes_folder &&
                   f->change > CHANGE_NEW;
    /* A page that cannot be read may still have the words, so what was exported of it stays. */
    return !is_told || (is_unread(r) && !r->objects) || tell_of_gone(p, r, err);
}

bool prepare_row(preparer *p, row *r, error *err)
{
    const export_plan *plan = p->plan;
    const query *q = plan->query;
    unsigned needs = plan->selection.needs | (r->entry.earlier.len && query_narrows_text(q) ? NEED_TEXT : 0);
    if (r->entry.is_preview)
        return true;
    if (r->entry.is_withdrawn) {
        withdraw(r);
        return true;
    }
    if (r->entry.record.change == CHANGE_GONE && q->is_feed && plan->format->fields && !q->all)
        return tell_of_gone(p, r, err);
    if (!prepare_version(p, r, needs, err))
        return false;
    if (r->entry.is_damaged)
        return true;
    return r->is_unwanted ? leave_out(p, r, err) : judge_change(p, r, needs, err);
}
