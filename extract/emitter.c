#include "extract/emitter.h"

#include "extract/formulas.h"

static void add_prefix(emitter *e, bool for_blank_line)
{
    for (container *c = e->containers; c < e->containers + e->depth; c++) {
        if (for_blank_line && !c->begun)
            break;
        if (!c->begun || c->marker[0] == '>')
            buf_add_text(e->out, c->marker);
        else
            buf_printf(e->out, "%*s", (int)strlen(c->marker), "");
        c->begun = true;
    }
    while (for_blank_line && e->out->ptr[e->out->len - 1] == ' ')
        e->out->len--;
}

static void begin_line(emitter *e)
{
    if (e->ends_line && e->breaks == 1 && e->out->len)
        buf_add_text(e->out, "  ");
    for (int i = 0; e->out->len && i < e->breaks; i++) {
        if (i)
            add_prefix(e, true);
        buf_add_char(e->out, '\n');
    }
    add_prefix(e, false);
    e->line_start = e->out->len;
}

void emit_owed(emitter *e)
{
    e->at_start = e->breaks || !e->out->len;
    if (e->at_start)
        begin_line(e);
    else if (e->ends_line) /* GitHub's tables have no other way. */
        buf_add_text(e->out, "<br>");
    else if (e->space && e->out->ptr[e->out->len - 1] != ' ')
        buf_add_char(e->out, ' ');
    buf_add(e->out, buf_span(&e->openers));
    e->openers.len = 0;
    e->breaks = 0;
    e->space = e->ends_line = false;
}

void emit_break(emitter *e, int breaks)
{
    if (!emitter_is_one_line(e)) {
        e->breaks = MAX(e->breaks, breaks);
    } else if (breaks) {
        e->space = true;
        e->ends_line |= !e->unbreakables && e->out->len > e->cell_start;
    }
}

/* As "&copy;" does. */
static bool begins_reference(span text)
{
    size_t len = 1;
    while (len < text.len && (is_alnum(text.ptr[len]) || text.ptr[len] == '#'))
        len++;
    return len < text.len && text.ptr[len] == ';';
}

/* Whether the line, with these characters added, would be the number of a list's item. */
static bool would_be_number(const emitter *e, span more)
{
    span line = span_after(buf_span(e->out), e->line_start);
    return line.len + more.len > 0 && line.len + more.len < 10 && (!line.len || span_is_digits(line)) &&
           (!more.len || span_is_digits(more));
}

static bool needs_escape(const emitter *e, span word, size_t i)
{
    char c = word.ptr[i];
    if (c == '_') /* Within a word it means nothing, and names are full of it. */
        return !i || i + 1 == word.len || !is_alnum(word.ptr[i - 1]) || !is_alnum(word.ptr[i + 1]);
    if (c == '&')
        return begins_reference(span_after(word, i));
    if (c == '.' || c == ')')
        return i + 1 == word.len && would_be_number(e, span_first(word, i));
    return strchr("\\`*[]<|~", c) || (!i && e->at_start && strchr("#>-+=", c));
}

/* TeX stays as it is, but for what a reader of Markdown that knows no TeX would take for HTML, a link or a
 * cell. */
static void add_tex_line(emitter *e, span tex)
{
    for (size_t i = 0; i < tex.len; i++) {
        char c = is_space(tex.ptr[i]) ? ' ' : tex.ptr[i], next = i + 1 < tex.len ? tex.ptr[i + 1] : ' ';
        if ((c == '|' && e->cell_start) || c == '`')
            buf_add_char(e->out, '\\');
        buf_add_char(e->out, c);
        if ((c == '<' && !is_space(next) && next != '=') || (c == ']' && (next == '(' || next == ':')))
            buf_add_char(e->out, ' ');
    }
}

void emit_tex(emitter *e, span tex)
{
    while (tex.len) {
        emit_owed(e);
        add_tex_line(e, tex_next_line(&tex));
        e->space = tex.len;
    }
}

static size_t add_word(emitter *e, span text)
{
    size_t len = 0, tex = 0;
    unsigned char is_special = 0;
    for (; len < text.len && !is_space(text.ptr[len]); len++) {
        char c = text.ptr[len];
        if ((c == '$' || c == '\\') && (tex = formula_length(span_after(text, len))))
            break;
        is_special |= !is_alnum(c);
    }
    if (!len && tex) {
        emit_tex(e, span_first(text, tex));
        return tex;
    }
    emit_owed(e);
    char *to = buf_room(e->out, 2 * len);
    for (size_t i = 0; i < len; i++) {
        if (is_special && !is_alnum(text.ptr[i]) && needs_escape(e, span_first(text, len), i))
            *to++ = '\\';
        *to++ = text.ptr[i];
    }
    e->out->len = (size_t)(to - e->out->ptr);
    return len;
}

/* The whole words at the start that need no escape within a line, with one space before each. */
static size_t plain_length(span text)
{
    static const bool is_plain[256] = {[' ' ... '#'] = true,  ['%'] = true,         ['\'' ... ')'] = true,
                                       ['+' ... ';'] = true,  ['=' ... 'Z'] = true, ['a' ... 'z'] = true,
                                       [0x80 ... 0xff] = true};
    size_t len = 0;
    for (char last = 0;
         len < text.len && is_plain[(uint8_t)text.ptr[len]] && (last != ' ') | (text.ptr[len] != ' ');)
        last = text.ptr[len++];
    while (len && ((len < text.len && !is_space(text.ptr[len])) || text.ptr[len - 1] == ' '))
        len--;
    return len;
}

void emit_text(emitter *e, span text)
{
    while (text.len) {
        span rest = span_trim_start(text);
        e->space |= rest.len < text.len;
        if (!rest.len)
            return;
        text = span_after(rest, add_word(e, rest));
        span plain = span_first(text, text.len && text.ptr[0] == ' ' ? plain_length(text) : 0);
        buf_add(e->out, plain);
        text = span_after(text, plain.len);
    }
}

void emit_destination(emitter *e, span address)
{
    buf_add_text(e->out, "](");
    for (size_t i = 0; i < address.len; i++) {
        unsigned char c = (unsigned char)address.ptr[i];
        if (c == '&' && begins_reference(span_after(address, i)))
            buf_add_text(e->out, "\\&");
        else if (c <= ' ' || c >= 0x7f || strchr("()<>\\|`\"", c))
            buf_add_percent(e->out, c);
        else
            buf_add_char(e->out, (char)c);
    }
    buf_add_char(e->out, ')');
}

bool emitter_close(emitter *e, const char *opener)
{
    if (!span_ends(buf_span(&e->openers), opener))
        return true;
    e->openers.len -= strlen(opener);
    return false;
}

void emitter_escape_last(emitter *e, char c)
{
    span before = span_first(buf_span(e->out), e->out->len - 1);
    if (!e->out->len || e->out->ptr[before.len] != c)
        return;
    size_t backslashes = 0;
    while (backslashes < before.len && before.ptr[before.len - 1 - backslashes] == '\\')
        backslashes++;
    if (backslashes % 2)
        return;
    e->out->ptr[before.len] = '\\';
    buf_add_char(e->out, c);
}
