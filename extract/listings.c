#include "extract/listings.h"

#include "extract/fit.h"
#include "extract/superscripts.h"

static int longest_backticks(span text)
{
    int longest = 0, run = 0;
    for (size_t i = 0; i < text.len; i++) {
        run = text.ptr[i] == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    return longest;
}

static void add_backticks(emitter *e, int count)
{
    while (count--)
        buf_add_char(e->out, '`');
}

/* The code is of one line, and not blank. */
static void add_span(emitter *e, span code)
{
    int ticks = longest_backticks(code) + 1;
    /* Two spans that touch would read as one with backticks inside. So they become one, or are parted. */
    bool touches = span_ends(buf_span(e->out), "`") && emitter_owes_nothing(e);
    bool joins = touches && ticks == 1 && e->code_end == e->out->len;
    e->space |= touches && !joins;
    e->out->len -= joins;
    emit_owed(e);
    add_backticks(e, ticks - joins);
    buf_add_text(e->out, ticks > 1 ? " " : "");
    for (size_t i = 0; i < code.len; i++)
        buf_add(e->out, code.ptr[i] == '|' && e->cell_start ? SPAN("\\|") : (span){code.ptr + i, 1});
    buf_add_text(e->out, ticks > 1 ? " " : "");
    add_backticks(e, ticks);
    e->code_end = ticks == 1 ? e->out->len : 0;
}

static void add_inline_code(emitter *e, span code)
{
    buf line = {0};
    buf_add_collapsed(&line, code);
    e->space |= code.len && is_space(code.ptr[0]);
    if (line.len) {
        add_span(e, buf_span(&line));
        e->space = is_space(code.ptr[code.len - 1]);
    }
    buf_free(&line);
}

/* Where no fence can stand, each line is a span of its own, so that a comment ends where it did. */
static void add_spans(emitter *e, span code)
{
    emit_break(e, 1);
    while (code.len) {
        span line = span_line(&code), content = span_trim(line);
        if (content.len)
            add_span(e, span_between(line.ptr, span_end(content)));
        emit_break(e, 1);
    }
}

void emit_listing(emitter *e, span code, span language)
{
    int ticks = MAX(longest_backticks(code) + 1, 3);
    if (!span_trim(code).len)
        return;
    code.len = (size_t)(span_end(span_trim(code)) - code.ptr);
    emit_break(e, 2);
    emit_owed(e);
    add_backticks(e, ticks);
    buf_add(e->out, language);
    for (bool closed = false; !closed;) {
        closed = !code.len;
        e->breaks = 1;
        emit_owed(e);
        buf_add(e->out, span_line(&code));
    }
    add_backticks(e, ticks);
    emit_break(e, 2);
}

/* Appends an element's text as it is, less the button that copies it. Gives whether its markup starts a new
 * line within that text. */
static bool gather(const outline *o, node *element, buf *out)
{
    size_t first_break = 0;
    for (walk w = walk_from(element); walk_next(&w);) {
        if ((w.skip = !w.leaving && (outline_omits(o, w.at) || w.at->tag == GUMBO_TAG_BUTTON)))
            continue;
        span text = node_is_raised_or_lowered(w.at) ? superscript_sign(&w) : node_text(w.at);
        bool is_at_start = !out->len || span_ends(buf_span(out), "\n");
        if (w.at != element && node_breaks(w.at) && (w.at->tag == GUMBO_TAG_BR ? w.leaving : !is_at_start)) {
            text = SPAN("\n");
            first_break = first_break ? first_break : out->len;
        } else if (first_break && is_at_start && element->tag != GUMBO_TAG_PRE) {
            text = span_after(text, span_begins(text, "\n")); /* The source's own, after a <br>. */
        }
        buf_add(out, text);
    }
    return first_break && span_trim(span_after(buf_span(out), first_break)).len;
}

static bool gives_way(node *code)
{
    EACH_DESCENDANT (code, n)
        if (n->tag == GUMBO_TAG_A || n->tag == GUMBO_TAG_PRE || n->tag == GUMBO_TAG_TABLE ||
            tag_is_heading(node_tag(n)))
            return true;
    return false;
}

bool emit_code(emitter *e, const outline *o, node *element, buf *room)
{
    bool is_pre = element->tag == GUMBO_TAG_PRE;
    if (!is_pre && gives_way(element))
        return false;
    room->len = 0;
    bool has_lines = gather(o, element, room) || is_pre;
    if (!has_lines || e->unbreakables)
        add_inline_code(e, buf_span(room));
    else if (e->cell_start)
        add_spans(e, buf_span(room));
    else
        emit_listing(e, buf_span(room), code_language(element));
    return true;
}
