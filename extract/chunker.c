#include "extract/chunker.h"

#include "base/wire.h"

#include <unicode/ubrk.h>
#include <unicode/utext.h>
#include <unicode/utf8.h>

typedef enum { BY_LINES, BY_SENTENCES, BY_WORDS, BY_GRAPHEMES, BY_CHARACTERS } cut;

typedef struct {
    const chunk_sink *sink;
    chunk place;
    span anchors[HEADING_LEVELS];
    span pending; /* One stretch of the Markdown. */
    size_t pending_characters, room;
    span head, tail;        /* Around each piece of a table or a listing. */
    span long_row;          /* Of a table, while it is cut into pieces. */
    const char *bare_until; /* The end of the section's heading, which alone is worth no chunk. */
    UBreakIterator *sentences, *graphemes;
    buf text;
} chunker;

static size_t count_characters(span text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += (text.ptr[i] & 0xc0) != 0x80;
    return count;
}

static span without_last_blanks(span text)
{
    return span_first(text, span_trim(text).len ? (size_t)(span_end(span_trim(text)) - text.ptr) : 0);
}

/* Less the marks of the lists and quotations that it stands in. */
static span content_of(span line)
{
    while (line.len && (is_digit(line.ptr[0]) || span_has(SPAN(" >-."), line.ptr[0])))
        line = span_after(line, 1);
    return line;
}

/* What stands for the start of a row, so that the rest stays under its own column's header. */
static void add_empty_cells(span start, buf *out)
{
    buf_add(out, span_between(start.ptr, content_of(start).ptr));
    for (size_t i = 0; i < start.len; i += start.ptr[i] == '\\' ? 2 : 1)
        buf_add_text(out, start.ptr[i] == '|' ? "| " : "");
}

static void flush(chunker *c)
{
    if (c->pending.len && span_end(c->pending) != c->bare_until) {
        buf_set(&c->text, c->head);
        if (c->long_row.len)
            add_empty_cells(span_between(c->long_row.ptr, c->pending.ptr), &c->text);
        buf_add(&c->text, c->pending);
        buf_add_text(&c->text, c->tail.len ? "\n" : "");
        buf_add(&c->text, c->tail);
        c->place.text = buf_span(&c->text);
        c->sink->take(c->sink->context, &c->place);
    }
    c->pending = SPAN("");
}

/* False if it is too long even for a chunk of its own. */
static bool add_whole(chunker *c, span piece)
{
    piece = without_last_blanks(piece);
    size_t own = count_characters(piece);
    if (!own || own > c->room)
        return !own;
    size_t joined =
        c->pending.len ? c->pending_characters + own + (size_t)(piece.ptr - span_end(c->pending)) : SIZE_MAX;
    if (joined > c->room)
        flush(c);
    c->pending = span_between(c->pending.len ? c->pending.ptr : piece.ptr, span_end(piece));
    c->pending_characters = joined > c->room ? own : joined;
    return true;
}

/* Takes the next link or image that fits a chunk. Empty if there is none. */
static span next_link(span *rest, size_t room)
{
    span text = *rest;
    for (size_t i = 0, start = 0, depth = 0; i < text.len; i++) {
        char c = text.ptr[i];
        i += c == '\\';
        if (i - start > U8_MAX_LENGTH * room) /* A bracket in code may never be closed. */
            depth = 0;
        if (c == '[' && !depth++)
            start = i - (i && text.ptr[i - 1] == '!');
        if (c != ']' || !depth || --depth || !span_begins(span_after(text, i), "]("))
            continue;
        i += span_index(span_after(text, i), ')');
        span link = span_after(span_first(text, i + 1), start);
        if (count_characters(link) <= room) {
            *rest = span_after(text, i + 1);
            return link;
        }
    }
    *rest = SPAN("");
    return *rest;
}

/* Goes through the places at which a text can be cut. */
typedef struct {
    span text;
    cut how;
    size_t at;
    UBreakIterator *breaks; /* For sentences and graphemes. */
} cutter;

static UBreakIterator *breaks_for(chunker *c, span text, cut how)
{
    UErrorCode status = U_ZERO_ERROR;
    UText source = UTEXT_INITIALIZER;
    UBreakIterator **kept = how == BY_SENTENCES ? &c->sentences : &c->graphemes;
    if (!*kept)
        *kept = ubrk_open(how == BY_SENTENCES ? UBRK_SENTENCE : UBRK_CHARACTER, "", NULL, 0, &status);
    ubrk_setUText(*kept, utext_openUTF8(&source, text.ptr, (int64_t)text.len, &status), &status);
    utext_close(&source); /* The iterator has a copy. */
    return U_SUCCESS(status) ? *kept : NULL;
}

static size_t next_place(const cutter *k)
{
    span rest = span_after(k->text, k->at);
    if (k->how == BY_LINES || k->how == BY_WORDS)
        return k->at + MIN(span_index(rest, k->how == BY_LINES ? '\n' : ' ') + 1, rest.len);
    if (k->how == BY_CHARACTERS) {
        size_t len = 1;
        while (len < rest.len && U8_IS_TRAIL(rest.ptr[len]))
            len++;
        return k->at + len;
    }
    for (int32_t at; k->breaks && (at = ubrk_next(k->breaks)) != UBRK_DONE;) {
        char last = k->text.ptr[at - 1];
        if (k->how == BY_GRAPHEMES || is_space(last) ||
            (last & 0x80)) /* A "?" within a URL ends no sentence. */
            return (size_t)at;
    }
    return k->text.len;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level cuts more finely, and there are five. */
static void add_in_pieces(chunker *c, span text, cut how)
{
    cutter k = {text, how,
                .breaks = how == BY_SENTENCES || how == BY_GRAPHEMES ? breaks_for(c, text, how) : NULL};
    span unsearched = how == BY_LINES || how == BY_CHARACTERS ? SPAN("") : text,
         link = next_link(&unsearched, c->room);
    for (const char *from = text.ptr; k.at < text.len;) {
        k.at = next_place(&k);
        const char *to = text.ptr + k.at;
        while (link.len && span_end(link) <= to)
            link = next_link(&unsearched, c->room);
        if (link.len && link.ptr < to)
            continue;
        if (!add_whole(c, span_between(from, to)))
            add_in_pieces(c, span_between(from, to), how + 1);
        from = to;
    }
}

static size_t count_leading(span text, char c)
{
    size_t count = 0;
    while (count < text.len && text.ptr[count] == c)
        count++;
    return count;
}

/* The run of backticks or tildes with which the line opens a listing, or an empty span. */
static span fence_of(span line)
{
    span content = content_of(line);
    size_t len = MAX(count_leading(content, '`'), count_leading(content, '~'));
    return span_first(content, len >= 3 && !span_has(span_after(content, len), '`') ? len : 0);
}

static void add_row(chunker *c, span row)
{
    if (add_whole(c, row))
        return;
    flush(c);
    c->text.len = 0;
    add_empty_cells(row, &c->text);
    size_t reserved = c->text.len < c->room / 2 ? c->text.len : 0;
    c->long_row = reserved ? row : SPAN("");
    c->room -= reserved;
    add_in_pieces(c, row, BY_SENTENCES);
    flush(c);
    c->room += reserved;
    c->long_row = SPAN("");
}

static void add_framed(chunker *c, span head, span lines, span tail)
{
    size_t frame = count_characters(head) + count_characters(tail) + (tail.len > 0), room = c->room;
    if (frame > room - room / 4) {
        add_in_pieces(c, span_between(head.ptr, span_end(tail.len ? tail : lines)), BY_LINES);
        return;
    }
    flush(c);
    c->head = head;
    c->tail = tail;
    c->room -= frame;
    if (fence_of(span_first(head, span_index(head, '\n'))).len)
        add_in_pieces(c, lines, BY_LINES);
    else
        while (lines.len)
            add_row(c, span_cut(&lines, '\n'));
    flush(c);
    c->head = c->tail = SPAN("");
    c->room = room;
}

static size_t heading_level(span line)
{
    size_t level = count_leading(line, '#');
    return level <= HEADING_LEVELS && span_begins(span_after(line, level), " ") ? level : 0;
}

static size_t quotation_depth(span line)
{
    size_t depth = 0;
    for (const char *c = line.ptr; c < content_of(line).ptr; c++)
        depth += *c == '>';
    return depth;
}

static void add_listing(chunker *c, span opener, span *rest)
{
    span fence = fence_of(opener), closer = SPAN("");
    const char *from = rest->ptr;
    while (rest->len && !closer.len) {
        span line = span_cut(rest, '\n'), found = fence_of(line);
        if (span_starts(found, fence) && span_end(found) == span_end(without_last_blanks(line)) &&
            quotation_depth(line) == quotation_depth(opener))
            closer = line;
    }
    if (!add_whole(c, span_between(opener.ptr, rest->ptr)))
        add_framed(c, span_between(opener.ptr, from), span_between(from, closer.len ? closer.ptr : rest->ptr),
                   closer);
}

static void add_block(chunker *c, span first, span *rest)
{
    const char *after_header = NULL;
    for (span ahead = *rest, line;
         span_trim(line = span_cut(&ahead, '\n')).len && !fence_of(line).len && !heading_level(line);
         *rest = ahead)
        if (!after_header && span_begins(content_of(line), "|") && span_search(line, "---") < line.len &&
            line.ptr == span_end(first) + 1)
            after_header = ahead.ptr;
    span block = span_between(first.ptr, rest->ptr);
    if (add_whole(c, block))
        return;
    if (after_header && after_header < rest->ptr)
        add_framed(c, span_between(first.ptr, after_header), span_between(after_header, rest->ptr), SPAN(""));
    else
        add_in_pieces(c, block, BY_LINES);
}

static void begin_section(chunker *c, span line, wire *headings)
{
    size_t level = heading_level(line);
    /* A heading with nothing under it is in no other chunk's headings. */
    if (c->bare_until && span_end(c->pending) == c->bare_until && heading_level(c->pending) >= level)
        c->bare_until = NULL;
    flush(c);
    for (size_t i = level - 1; i < HEADING_LEVELS; i++)
        c->place.headings[i] = c->anchors[i] = SPAN("");
    c->place.headings[level - 1] =
        wire_more(headings) ? wire_get_span(headings) : span_trim(span_after(line, level));
    c->anchors[level - 1] = wire_more(headings) ? wire_get_span(headings) : SPAN("");
    c->place.anchor = SPAN("");
    for (size_t i = 0; i < level; i++)
        c->place.anchor = c->anchors[i].len ? c->anchors[i] : c->place.anchor;
    c->bare_until = add_whole(c, line) ? span_end(c->pending) : NULL;
    if (!c->bare_until)
        add_in_pieces(c, line, BY_WORDS);
}

void markdown_cut(span markdown, span headings, const chunk_sink *sink)
{
    chunker c = {sink, .room = sink->most_characters};
    wire marks = {headings, false};
    while (markdown.len) {
        span line = span_cut(&markdown, '\n');
        if (heading_level(line))
            begin_section(&c, line, &marks);
        else if (fence_of(line).len)
            add_listing(&c, line, &markdown);
        else if (span_trim(line).len)
            add_block(&c, line, &markdown);
    }
    c.bare_until = NULL;
    flush(&c);
    ubrk_close(c.sentences);
    ubrk_close(c.graphemes);
    buf_free(&c.text);
}
