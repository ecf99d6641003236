#include "extract/superscripts.h"

#define MINUS "\xe2\x88\x92"
#define MOST_NODES 8 /* That are looked at, on either side. */
#define ORDINAL_ENDINGS "e o a º ª"
#define USUAL_CENTS "00 49 50 90 95 97 98 99" /* Any other number may be that of a footnote. */

typedef struct {
    char bytes[32];
} excerpt;

static span own_text(node *element, excerpt *room)
{
    size_t len = 0;
    for (node *n = element; n < node_end(element) && n - element <= MOST_NODES;
         n = n->flags & NODE_UNSEEN ? node_end(n) : n + 1) {
        span text = span_first(node_text(n), sizeof room->bytes - len);
        memcpy(room->bytes + len, text.ptr, text.len);
        len += text.len;
    }
    return span_trim((span){room->bytes, len});
}

static span text_before(node *element, excerpt *room)
{
    size_t start = sizeof room->bytes;
    for (node *n = element; n->up && element - n < MOST_NODES && !node_breaks(n) && n->tag != GUMBO_TAG_TD;) {
        span text = node_text(--n);
        size_t len = MIN(text.len, start);
        start -= len;
        memcpy(room->bytes + start, span_end(text) - len, len);
    }
    return (span){room->bytes + start, sizeof room->bytes - start};
}

static bool ends_in_whole_price(span text)
{
    if (!text.len || !is_digit(text.ptr[text.len - 1]))
        return false;
    while (text.len && (is_digit(text.ptr[text.len - 1]) || span_ends(text, ",")))
        text.len--;
    text = span_trim(text);
    return span_ends(text, "$") || span_ends(text, "€") || span_ends(text, "£");
}

/* As in "n+1", and not in "2+" or "non-free". */
static bool is_expression(span text)
{
    bool has_operator = false;
    for (size_t i = 0, letters = 0; i < text.len; i++) {
        letters = is_letter(text.ptr[i]) ? letters + 1 : 0;
        if (letters > 2 || text.ptr[0] == '(' || text.ptr[0] == '[')
            return false;
        span rest = span_after(text, i);
        size_t width = span_begins(rest, MINUS) ? strlen(MINUS) : span_has(SPAN("+-*/"), rest.ptr[0]);
        has_operator |= i && width && width < rest.len;
    }
    return has_operator;
}

/* A sign such as "®" or "[1]" stands apart by itself. */
static bool begins_as_term(span text)
{
    bool is_greek = span_begins(text, "\xce") || span_begins(text, "\xcf");
    return text.len && (is_alnum(text.ptr[0]) || text.ptr[0] == '+' || text.ptr[0] == '(' || is_greek);
}

static span opening_sign(bool is_raised, span before, span text, bool word_goes_on)
{
    bool follows_digit = before.len && is_digit(before.ptr[before.len - 1]);
    if (!is_raised)
        return follows_digit && begins_as_term(text) ? SPAN("_") : SPAN("");
    if (span_among(text, USUAL_CENTS) && ends_in_whole_price(before))
        return SPAN(".");
    if (text.len && (is_digit(text.ptr[0]) || text.ptr[0] == '-' || span_begins(text, MINUS)))
        return SPAN("^");
    bool is_variable = text.len == 1 && is_letter(text.ptr[0]) && before.len && !word_goes_on &&
                       (is_letter(before.ptr[before.len - 1]) || span_ends(before, ")"));
    bool is_word = text.len > 1 && is_letter(text.ptr[0]) && (is_letter(text.ptr[1]) || (text.ptr[1] & 0x80));
    return (is_variable || (follows_digit && begins_as_term(text) && !is_word)) &&
                   !span_among(text, ORDINAL_ENDINGS)
               ? SPAN("^")
               : SPAN("");
}

span superscript_sign(const walk *at)
{
    excerpt own, before;
    span text = own_text(at->at, &own);
    bool is_raised = at->at->tag == GUMBO_TAG_SUP;
    if (is_expression(text))
        return at->leaving ? SPAN(")") : is_raised ? SPAN("^(") : SPAN("_(");
    node *next = node_next_sibling(at->at);
    bool word_goes_on = next && node_text(next).len > 1 && is_letter(next->ptr[0]) && is_letter(next->ptr[1]);
    return at->leaving ? SPAN("") : opening_sign(is_raised, text_before(at->at, &before), text, word_goes_on);
}
