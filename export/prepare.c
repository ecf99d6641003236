#include "export/prepare.h"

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

static void read_facts(row *r)
{
    char token[64];
    span_store(r->entry.token, token, sizeof token);
    document addressed = r->document;
    addressed.robots_token = token;
    document_facts(&addressed, &r->facts);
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

static bool has_same_text(const row *a, const row *b)
{
    return !a->entry.is_damaged && !a->extraction.problem.len && !b->extraction.problem.len &&
           span_equal(buf_span(&a->extraction.parts[PART_TEXT]), buf_span(&b->extraction.parts[PART_TEXT]));
}

/* The store knows what happened to the whole page. The feed says what happened to the part that it exports.
 */
static bool judge_change(preparer *p, row *r, unsigned needs, error *err)
{
    const query *q = p->plan->query;
    row earlier = {0};
    change *what = &r->entry.record.change;
    if (!entry_decode(&(wire){r->entry.earlier, false}, &earlier.entry))
        return true;
    bool ok = prepare_version(p, &earlier, needs & (NEED_BODY | NEED_FACTS | NEED_LANGUAGE | NEED_TEXT), err);
    if (earlier.is_unwanted)
        *what = CHANGE_NEW;
    else if (query_narrows_text(q))
        *what = has_same_text(r, &earlier)       ? CHANGE_MARKUP
                : earlier.extraction.problem.len ? *what
                                                 : CHANGE_TEXT;
    row_free(&earlier);
    return ok;
}

bool prepare_row(preparer *p, row *r, error *err)
{
    const export_plan *plan = p->plan;
    const query *q = plan->query;
    unsigned needs = plan->selection.needs | (r->entry.earlier.len && query_narrows_text(q) ? NEED_TEXT : 0);
    change what = r->entry.record.change;
    bool tells_of_gone = q->is_feed && plan->format->fields, removes_files = plan->selection.withdrawn;
    if (r->entry.is_preview)
        return true;
    if (r->entry.is_withdrawn || (what == CHANGE_GONE && tells_of_gone && !q->all)) {
        withdraw(r);
        return true;
    }
    if (!prepare_version(p, r, needs, err))
        return false;
    if (r->entry.is_damaged)
        return true;
    /* A page that cannot be read may still have the words, so what was exported of it stays. */
    bool is_unread =
        r->extraction.problem.len || (r->entry.record.marks & MARK_DROPPED) || r->entry.is_too_large;
    if (r->is_unwanted && (r->objects || !is_unread) &&
        (removes_files || (tells_of_gone && what > CHANGE_NEW)))
        withdraw(r);
    else if (r->entry.earlier.len)
        return judge_change(p, r, needs, err);
    return true;
}
