#include "extract/builder.h"

#include "extract/open_elements.h"
#include "parser/raw_text.h"
#include "parser/references.h"
#include "parser/tags.h"

#include <endian.h>
#include <strings.h>

#define KNOWN_NAMES 256
#define BYTES_A_CLONE 16

typedef struct {
    open_elements open;
    tag_scanner scanner;
    uint32_t body; /* 0 while the head lasts. */
    bool head_has_ended, has_form, is_quirky, has_nul;
    bool follows_break; /* White space means nothing here. */
    bool drops_newline;
    struct {
        uint64_t letters;
        GumboTag kind;
    } names[KNOWN_NAMES];
} builder;

static GumboTag kind_of(builder *b, span name)
{
    uint64_t letters;
    if (name.len > sizeof letters || (size_t)(b->scanner.end - name.ptr) < sizeof letters)
        return gumbo_tagn_enum(name.ptr, (unsigned)MIN(name.len, UINT8_MAX));
    memcpy(&letters, name.ptr, sizeof letters);
    letters = le64toh(letters) << 8 * (sizeof letters - name.len);
    size_t at = (letters >> 32 ^ letters) * UINT64_C(0x9e3779b97f4a7c15) >> 56;
    if (b->names[at].letters != letters) {
        b->names[at].letters = letters;
        b->names[at].kind = gumbo_tagn_enum(name.ptr, (unsigned)name.len);
    }
    return b->names[at].kind;
}

/* The head, or a <noscript> in it, ends at what cannot be there. */
static void enter_body(builder *b)
{
    if (b->body || b->open.counts[GUMBO_TAG_TEMPLATE])
        return;
    elements_pop_to(&b->open, 1);
    elements_push_implied(&b->open, GUMBO_TAG_BODY);
    b->body = current_element(&b->open)->index;
}

/* The standard puts such a node before its table. */
static void note_if_astray(builder *b)
{
    b->open.needs_repair |=
        (current_element(&b->open)->traits & TRAIT_HOLDS_ROWS) && !b->open.counts[GUMBO_TAG_TEMPLATE];
}

static span decoded(builder *b, span raw, bool keeps_lines)
{
    if (!span_has(raw, '&') && !b->has_nul && !(keeps_lines && span_has(raw, '\r')))
        return raw;
    buf *room = tree_room(b->open.tree, (b->has_nul ? 3 : 2) * raw.len + 8);
    size_t start = room->len;
    references_decode(raw, false, room);
    return span_after(buf_span(room), start);
}

static span without_first_newline(span text)
{
    return span_after(text, span_starts(text, SPAN("\n")));
}

static void add_text(builder *b, span raw)
{
    open_elements *o = &b->open;
    bool is_blank = !span_trim_start(raw).len,
         keeps_lines = o->counts[GUMBO_TAG_PRE] || o->counts[GUMBO_TAG_LISTING];
    if (is_blank && (!b->body || (current_element(o)->traits & TRAIT_HOLDS_ROWS) ||
                     (b->follows_break && !keeps_lines && !formatting_is_pending(o))))
        return;
    enter_body(b);
    note_if_astray(b);
    if (formatting_is_pending(o) && !(current_element(o)->traits & TRAIT_HOLDS_FOREIGN) &&
        !o->counts[GUMBO_TAG_SELECT])
        formatting_reopen(o);
    span text = decoded(b, raw, keeps_lines);
    tree_add_text(o->tree, current_element(o)->index, b->drops_newline ? without_first_newline(text) : text);
    b->follows_break = false;
}

static void read_declaration(builder *b, span text)
{
    if (span_begins(text, "!doctype") && !b->body)
        b->is_quirky = span_search(text, "DTD HTML") < text.len && span_search(text, "http") == text.len;
    if ((current_element(&b->open)->traits & TRAIT_HOLDS_FOREIGN) && span_starts(text, SPAN("![CDATA[")) &&
        span_ends(text, "]]>"))
        tree_add_text(b->open.tree, current_element(&b->open)->index,
                      span_after(span_first(text, text.len - 3), strlen("![CDATA[")));
}

/* What lies between two tags may hold comments, and at the page's end a tag that was cut short. */
static void add_stretch(builder *b, span raw)
{
    for (size_t at = 0; raw.len; b->drops_newline = false) {
        at += span_index(span_after(raw, at), '<');
        span rest = span_after(raw, at + 1);
        bool is_cut = rest.len && is_letter(rest.ptr[0]);
        const char *next = is_cut ? span_end(raw)
                           : rest.len
                               ? skip_non_tag(rest, current_element(&b->open)->traits & TRAIT_HOLDS_FOREIGN)
                               : rest.ptr;
        if (next == rest.ptr && at < raw.len) {
            at++;
            continue;
        }
        if (at)
            add_text(b, span_first(raw, at));
        if (rest.len)
            read_declaration(b, span_between(rest.ptr, next));
        raw = span_between(next, span_end(raw));
        at = 0;
    }
}

static void insert(builder *b, GumboTag kind, const tag *t, unsigned flags)
{
    bool is_empty = flags ? tag_is_self_closing(t) : (TAG_TRAITS[kind] & TRAIT_VOID) || t->kind >= TAG_IFRAME;
    uint32_t index = elements_push(&b->open, kind == GUMBO_TAG_IMAGE && !flags ? GUMBO_TAG_IMG : kind,
                                   t->name, t->attributes, flags, is_empty);
    if (!t->content.len)
        return;
    bool has_references = t->kind == TAG_TITLE || t->kind == TAG_TEXTAREA;
    span text = has_references ? decoded(b, t->content, true) : t->content;
    tree_add_text(b->open.tree, index, t->kind == TAG_TEXTAREA ? without_first_newline(text) : text);
    tree_close_element(b->open.tree, index);
}

/* Closes what is open within the nearest of those that may hold a part of a table, and gives its tag. */
static GumboTag return_to(open_elements *o, unsigned table, bool takes_section, bool takes_row)
{
    unsigned level = table;
    for (; level + 1 < o->depth; level++) {
        GumboTag next = o->stack[level + 1].tag;
        if (!(takes_section && next >= GUMBO_TAG_TBODY && next <= GUMBO_TAG_TFOOT) &&
            !(takes_row && next == GUMBO_TAG_TR))
            break;
    }
    elements_pop_to(o, level + 1);
    return current_element(o)->tag;
}

static void start_table_part(builder *b, GumboTag kind, const tag *t)
{
    open_elements *o = &b->open;
    unsigned table =
        elements_find(o, GUMBO_TAG_TABLE, o->counts[GUMBO_TAG_TEMPLATE] ? TRAIT_TABLE_SCOPE : 0, 0);
    bool is_cell = kind == GUMBO_TAG_TD || kind == GUMBO_TAG_TH,
         is_in_section = is_cell || kind == GUMBO_TAG_TR;
    if (!table)
        return;
    if (kind != GUMBO_TAG_COL || current_element(o)->tag != GUMBO_TAG_COLGROUP) {
        GumboTag holder = return_to(o, table, is_in_section, is_cell);
        if (holder == GUMBO_TAG_TABLE && (is_in_section || kind == GUMBO_TAG_COL))
            elements_push_implied(o, is_in_section ? GUMBO_TAG_TBODY : GUMBO_TAG_COLGROUP);
        if (is_cell && holder != GUMBO_TAG_TR && holder != GUMBO_TAG_TEMPLATE)
            elements_push_implied(o, GUMBO_TAG_TR);
    }
    insert(b, kind, t, 0);
}

static void close_if_current(open_elements *o, GumboTag kind)
{
    if (current_element(o)->tag == kind)
        elements_pop_to(o, o->depth - 1);
}

static void close_implied(open_elements *o)
{
    while (current_element(o)->traits & TRAIT_IMPLIED_END)
        elements_pop_to(o, o->depth - 1);
}

/* Closes those that an element of this kind cannot be within. */
static void make_way_for(builder *b, GumboTag kind)
{
    open_elements *o = &b->open;
    if (kind == GUMBO_TAG_LI)
        elements_close(o, kind, 0, TRAIT_ITEM_SCOPE);
    else if ((kind == GUMBO_TAG_DD || kind == GUMBO_TAG_DT) &&
             !elements_close(o, GUMBO_TAG_DD, 0, TRAIT_ITEM_SCOPE))
        elements_close(o, GUMBO_TAG_DT, 0, TRAIT_ITEM_SCOPE);
    else if (kind == GUMBO_TAG_BUTTON || kind == GUMBO_TAG_TABLE)
        elements_close(o, kind, 0, TRAIT_SCOPE);
    else if (kind == GUMBO_TAG_A || kind == GUMBO_TAG_NOBR)
        formatting_close(o, kind);
    else if (kind == GUMBO_TAG_OPTION || kind == GUMBO_TAG_OPTGROUP)
        close_if_current(o, GUMBO_TAG_OPTION);
    else if ((kind == GUMBO_TAG_RB || kind == GUMBO_TAG_RT || kind == GUMBO_TAG_RP) &&
             o->counts[GUMBO_TAG_RUBY])
        close_implied(o);
    if (kind == GUMBO_TAG_OPTGROUP && o->counts[GUMBO_TAG_SELECT])
        close_if_current(o, kind);
    if ((TAG_TRAITS[kind] & TRAIT_CLOSES_P) || (kind == GUMBO_TAG_TABLE && !b->is_quirky))
        elements_close(o, GUMBO_TAG_P, 0, TRAIT_SCOPE | TRAIT_BUTTON_SCOPE);
    if (TAG_TRAITS[kind] & current_element(o)->traits & TRAIT_HEADING)
        elements_pop_to(o, o->depth - 1);
}

/* A list of options takes nothing else. Gives whether the tag is to be dropped. */
static bool is_barred_by_select(open_elements *o, GumboTag kind)
{
    if (!elements_find(o, GUMBO_TAG_SELECT, 0, TRAIT_SCOPE) || kind == GUMBO_TAG_OPTION ||
        kind == GUMBO_TAG_OPTGROUP || kind == GUMBO_TAG_SCRIPT || kind == GUMBO_TAG_TEMPLATE)
        return false;
    bool is_of_table =
        o->counts[GUMBO_TAG_TABLE] && (kind == GUMBO_TAG_TABLE || (TAG_TRAITS[kind] & TRAIT_TABLE_PART));
    bool comes_after = is_of_table || kind == GUMBO_TAG_INPUT || kind == GUMBO_TAG_TEXTAREA;
    if (comes_after || kind == GUMBO_TAG_SELECT)
        elements_close(o, GUMBO_TAG_SELECT, 0, 0);
    return !comes_after;
}

static void start_in_body(builder *b, GumboTag kind, const tag *t)
{
    open_elements *o = &b->open;
    unsigned traits = TAG_TRAITS[kind];
    if (kind == GUMBO_TAG_FORM && !o->counts[GUMBO_TAG_TEMPLATE]) {
        if (b->has_form)
            return;
        b->has_form = true;
    }
    if (current_element(o)->traits & TRAIT_HOLDS_ROWS) {
        if (kind == GUMBO_TAG_FORM ||
            (kind == GUMBO_TAG_INPUT && span_is(tag_attribute(t, "type"), "hidden"))) {
            elements_push(o, kind, t->name, t->attributes, 0, true);
            return;
        }
        if (kind != GUMBO_TAG_TABLE && kind != GUMBO_TAG_SCRIPT && kind != GUMBO_TAG_STYLE &&
            kind != GUMBO_TAG_TEMPLATE)
            note_if_astray(b);
    }
    make_way_for(b, kind);
    bool is_inline =
        !(traits & (TRAIT_CLOSES_P | TRAIT_IN_HEAD)) && kind != GUMBO_TAG_TABLE && t->kind < TAG_IFRAME;
    if ((is_inline || kind == GUMBO_TAG_NOSCRIPT) && formatting_is_pending(o))
        formatting_reopen(o);
    insert(b, kind, t, kind == GUMBO_TAG_SVG || kind == GUMBO_TAG_MATH ? NODE_FOREIGN : 0);
    if (traits & TRAIT_FORMATTING)
        formatting_add_current(o);
    b->drops_newline = kind == GUMBO_TAG_PRE || kind == GUMBO_TAG_LISTING;
}

/* These were opened unasked, and take the first attributes that come for them. */
static void start_outermost(builder *b, GumboTag kind, const tag *t)
{
    if (kind == GUMBO_TAG_BODY)
        enter_body(b);
    struct node *n = tree_node(b->open.tree, kind == GUMBO_TAG_BODY ? b->body : kind == GUMBO_TAG_HEAD);
    if (n->tag == kind && !node_attributes(n).len) {
        n->ptr = t->name.ptr;
        n->len = (uint32_t)(t->name.len + t->attributes.len);
    }
}

static bool fits_head(builder *b, GumboTag kind)
{
    if (kind == GUMBO_TAG_SCRIPT || kind == GUMBO_TAG_TITLE || kind == GUMBO_TAG_BASE ||
        kind == GUMBO_TAG_TEMPLATE)
        close_if_current(&b->open, GUMBO_TAG_NOSCRIPT);
    return (TAG_TRAITS[kind] & TRAIT_IN_HEAD) && (kind != GUMBO_TAG_NOSCRIPT || !b->head_has_ended);
}

static void start_tag(builder *b, GumboTag kind, const tag *t)
{
    open_elements *o = &b->open;
    if (t->is_foreign && (current_element(o)->traits & TRAIT_HOLDS_FOREIGN)) {
        insert(b, kind, t, NODE_FOREIGN);
        return;
    }
    while (current_element(o)->traits & TRAIT_HOLDS_FOREIGN)
        elements_pop_to(o, o->depth - 1);
    if (kind == GUMBO_TAG_HTML || kind == GUMBO_TAG_HEAD || kind == GUMBO_TAG_BODY) {
        start_outermost(b, kind, t);
        return;
    }
    if (!b->body && !fits_head(b, kind))
        enter_body(b);
    if (o->counts[GUMBO_TAG_SELECT] && is_barred_by_select(o, kind))
        return;
    if (TAG_TRAITS[kind] & TRAIT_TABLE_PART)
        start_table_part(b, kind, t);
    else
        start_in_body(b, kind, t);
}

static bool is_named(const open_elements *o, unsigned level, span name)
{
    span own = node_name(tree_node(o->tree, o->stack[level].index));
    return own.len == name.len && strncasecmp(own.ptr, name.ptr, name.len) == 0;
}

static bool close_foreign(open_elements *o, span name)
{
    for (unsigned level = o->depth - 1; tree_node(o->tree, o->stack[level].index)->flags & NODE_FOREIGN;
         level--) {
        if (is_named(o, level, name)) {
            elements_pop_to(o, level);
            return true;
        }
    }
    return false;
}

/* Any end tag that has no rule of its own. It cannot close what holds an open block. */
static void close_by_name(open_elements *o, GumboTag kind, span name)
{
    for (unsigned level = o->counts[kind] ? o->depth - 1 : 0; level; level--) {
        if (o->stack[level].tag == kind && (kind != GUMBO_TAG_UNKNOWN || is_named(o, level, name))) {
            elements_pop_to(o, level);
            return;
        }
        if (o->stack[level].traits & TRAIT_SPECIAL)
            return;
    }
}

static void close_form(builder *b)
{
    unsigned level = b->has_form || b->open.counts[GUMBO_TAG_TEMPLATE]
                         ? elements_find(&b->open, GUMBO_TAG_FORM, 0, TRAIT_SCOPE)
                         : 0;
    b->has_form = false;
    if (level) {
        close_implied(&b->open);
        elements_remove(&b->open, level);
    }
}

static void end_tag(builder *b, GumboTag kind, const tag *t)
{
    open_elements *o = &b->open;
    unsigned traits = TAG_TRAITS[kind];
    bool is_of_table = kind == GUMBO_TAG_TABLE || (traits & TRAIT_TABLE_PART);
    b->head_has_ended |= kind == GUMBO_TAG_HEAD;
    if (close_foreign(o, t->name) || kind == GUMBO_TAG_HEAD || kind == GUMBO_TAG_BODY ||
        kind == GUMBO_TAG_HTML ||
        (!b->body && kind != GUMBO_TAG_NOSCRIPT && !o->counts[GUMBO_TAG_TEMPLATE]) ||
        (!is_of_table && kind != GUMBO_TAG_SELECT && !(traits & TRAIT_IMPLIED_END) &&
         elements_find(o, GUMBO_TAG_SELECT, 0, TRAIT_SCOPE)))
        return;
    if (kind == GUMBO_TAG_BR)
        start_in_body(b, kind, &(tag){.name = t->name});
    else if (kind == GUMBO_TAG_FORM)
        close_form(b);
    else if (kind == GUMBO_TAG_P && !elements_close(o, kind, 0, TRAIT_SCOPE | TRAIT_BUTTON_SCOPE))
        elements_push(o, kind, t->name, SPAN(""), 0, true);
    else if (is_of_table || kind == GUMBO_TAG_TEMPLATE)
        elements_close(o, kind, 0, is_of_table ? TRAIT_TABLE_SCOPE : 0);
    else if ((traits & TRAIT_SPECIAL) && kind != GUMBO_TAG_P && kind != GUMBO_TAG_NOSCRIPT)
        elements_close(o, kind, traits & TRAIT_HEADING,
                       TRAIT_SCOPE | (kind == GUMBO_TAG_LI ? TRAIT_LIST_SCOPE : 0));
    else if (kind != GUMBO_TAG_P && (!(traits & TRAIT_FORMATTING) || !formatting_close(o, kind)))
        close_by_name(o, kind, t->name);
}

bool tree_build(span html, bool is_xml, tree *out)
{
    builder b = {.open = {out, .clones_left = 1000 + html.len / BYTES_A_CLONE},
                 .is_quirky = true,
                 .has_nul = span_has(html, '\0')};
    out->source = html;
    buf_grow(&out->nodes, html.len / 2);
    tags_start(&b.scanner, html, SCAN_FASTEST);
    b.scanner.every_tag = b.scanner.every_end = true;
    b.scanner.is_xml = is_xml;
    elements_push_implied(&b.open, GUMBO_TAG_HTML);
    elements_push_implied(&b.open, GUMBO_TAG_HEAD);
    const char *from = b.scanner.at;
    for (tag t; tags_next(&b.scanner, &t); from = b.scanner.at) {
        add_stretch(&b, span_between(from, t.name.ptr - 1 - t.is_end));
        GumboTag kind = kind_of(&b, t.name);
        size_t before = out->nodes.len;
        unsigned depth = b.open.depth;
        b.drops_newline = false;
        (t.is_end ? end_tag : start_tag)(&b, kind, &t);
        b.follows_break = TAG_BREAKS[kind] && (before != out->nodes.len || depth != b.open.depth);
    }
    add_stretch(&b, span_between(from, b.scanner.end));
    enter_body(&b);
    elements_pop_to(&b.open, 0);
    return !b.open.needs_repair || b.open.is_flattened;
}
