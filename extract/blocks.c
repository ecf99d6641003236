#include "extract/blocks.h"

#include "base/digest.h"
#include "extract/open_elements.h"
#include "parser/tags.h"

#define MOST_BLOCKS 20000 /* On a page with more, neighbours are joined. */
#define PROSE_BYTES 80
#define WORDS_A_BLOCK 10
#define NAME_BYTES 160
#define NAMED_WITHIN_A_BLOCK 4
#define TITLE_BITS 1024

enum { SEED_TAG = 1, SEED_NAME, SEED_TEXT };

typedef struct {
    uint32_t first_block; /* That it has text in, or UINT32_MAX. */
    node *holder;
} opened;

typedef struct {
    page_blocks *out;
    opened stack[MOST_OPEN + 2];
    unsigned depth, unbegun; /* The latter is the level from which on no element has text yet. */
    buf orphans;             /* Of uint32_t: units that have no box yet, doubled, and odd for a box. */
    float waiting[SUMS];     /* What the next text's block is to have. */
    unsigned links, strongs, pres, words, names_within;
    bool is_in_block;
    size_t texts_left, texts_a_block;
    uint64_t title[TITLE_BITS / 64];
    float title_words;
} finder;

static bool is_word_char(char c)
{
    static const bool word_chars[256] = {['A' ... 'Z'] = true, ['a' ... 'z'] = true, [0x80 ... 0xff] = true};
    return word_chars[(uint8_t)c];
}

/* Takes the next word out of *rest, and gives its hash, or 0. A name is also parted where a capital follows a
 * small letter. */
static uint32_t next_word(span *rest, uint32_t seed)
{
    const char *at = rest->ptr, *end = span_end(*rest);
    while (at < end && !is_word_char(*at))
        at++;
    uint32_t hash = at < end ? seed * 0x9e3779b1U : 0;
    for (bool was_small = false;
         at < end && is_word_char(*at) && !(seed == SEED_NAME && was_small && !(*at & 0x20)); at++) {
        was_small = *at & 0x20;
        hash = (hash ^ (uint8_t)(*at | 0x20)) * 0x01000193U;
    }
    *rest = span_between(at, end);
    return hash;
}

static void add_clue(finder *f, clue where, uint32_t hash)
{
    where.hash = hash;
    BUF_PUSH(&f->out->clues, where);
}

static uint32_t add_words(finder *f, clue where, span text, uint32_t seed)
{
    uint32_t all = 0;
    for (uint32_t hash; (hash = next_word(&text, seed)); all = all * 31 + hash)
        add_clue(f, where, hash);
    return all;
}

static bool hides(span name, span value)
{
    if (name.len == 5 && span_is(name, "style"))
        return span_search(value, "display:none") < value.len ||
               span_search(value, "display: none") < value.len;
    return span_is(name, "hidden") || (span_is(name, "aria-hidden") && span_is(value, "true"));
}

/* Gives a hash of its tag and its class. */
static uint32_t add_names(finder *f, clue where, node *element)
{
    uint32_t likeness = add_words(f, where, node_name(element), SEED_TAG);
    if (tag_is_heading(node_tag(element)))
        add_clue(f, where, element->tag);
    for (span rest = node_attributes(element), name, value; tag_attribute_next(&rest, &name, &value);) {
        if (span_is(name, "class"))
            likeness += add_words(f, where, span_first(value, NAME_BYTES), SEED_NAME);
        else if (span_is(name, "id") || span_is(name, "role") || span_is(name, "itemprop") ||
                 span_is(name, "aria-label") || span_is(name, "data-testid"))
            add_words(f, where, span_first(value, NAME_BYTES / 4), SEED_NAME);
        else if (hides(name, value))
            add_words(f, where, SPAN("hidden"), SEED_TAG);
    }
    return likeness;
}

static void end_block(finder *f)
{
    if (!f->is_in_block || f->texts_left)
        return;
    f->is_in_block = false;
    unit *b = block_at(f->out, block_count(f->out) - 1);
    float unlinked = b->sums[SUM_BYTES] - b->sums[SUM_LINKED_BYTES];
    span last = span_trim(node_text(b->last_text));
    b->sums[SUM_PROSE_BYTES] = unlinked >= PROSE_BYTES ? unlinked : 0;
    b->sums[SUM_SENTENCES] = strchr(".!?:", last.ptr[last.len - 1]) || span_ends(last, "。");
    b->sums[SUM_TITLE_LIKENESS] /= (float)f->words + MIN(f->title_words, WORDS_A_BLOCK) + 1;
}

static unit *block_for(finder *f, node *text)
{
    uint32_t index = block_count(f->out);
    if (!f->is_in_block) {
        node *holder = f->stack[f->depth - 1].holder;
        unit fresh = {NO_BOX,
                      index,
                      index + 1,
                      .sums = {[SUM_BLOCKS] = 1, [SUM_HEADINGS] = tag_is_heading(node_tag(holder))},
                      .first_text = text,
                      .holder = holder};
        BUF_PUSH(&f->out->blocks, fresh);
        BUF_PUSH(&f->orphans, (uint32_t){2 * index});
        index++;
        f->is_in_block = true;
        f->words = f->names_within = 0;
        f->texts_left = f->texts_a_block;
    }
    f->texts_left -= f->texts_left > 0;
    for (; f->unbegun < f->depth; f->unbegun++)
        f->stack[f->unbegun].first_block = index - 1;
    return block_at(f->out, index - 1);
}

/* Four counters of 16 bits in one word, so that a character costs one addition. */
static void count_characters(span text, float *sums)
{
    enum { SPACE_AT = 0, STOP_AT = 16, DIGIT_AT = 32, CAPITAL_AT = 48 };
    static const uint64_t steps[256] = {[0 ... ' '] = 1ULL << SPACE_AT,   ['!'] = 1ULL << STOP_AT,
                                        [','] = 1ULL << STOP_AT,          ['.'] = 1ULL << STOP_AT,
                                        [';'] = 1ULL << STOP_AT,          ['?'] = 1ULL << STOP_AT,
                                        ['0' ... '9'] = 1ULL << DIGIT_AT, ['A' ... 'Z'] = 1ULL << CAPITAL_AT};
    sums[SUM_BYTES] = (float)text.len;
    for (; text.len; text = span_after(text, UINT16_MAX)) {
        uint64_t counts = 0;
        for (size_t i = 0; i < MIN(text.len, UINT16_MAX); i++)
            counts += steps[(uint8_t)text.ptr[i]];
        sums[SUM_BYTES] -= (uint16_t)(counts >> SPACE_AT);
        sums[SUM_STOPS] += (uint16_t)(counts >> STOP_AT);
        sums[SUM_DIGITS] += (uint16_t)(counts >> DIGIT_AT);
        sums[SUM_CAPITALS] += (uint16_t)(counts >> CAPITAL_AT);
    }
}

static void read_text(finder *f, node *n)
{
    span text = span_trim(node_text(n));
    if (!text.len)
        return;
    unit *b = block_for(f, n);
    b->last_text = n;
    b->text_hash = hash_of(text, b->text_hash);
    count_characters(text, f->waiting);
    f->waiting[SUM_LINKED_BYTES] = f->links ? f->waiting[SUM_BYTES] : 0;
    f->waiting[SUM_STRONG_BYTES] = f->strongs ? f->waiting[SUM_BYTES] : 0;
    for (block_sum s = 0; s < SUMS; s++)
        b->sums[s] += f->waiting[s];
    memset(f->waiting, 0, sizeof f->waiting);
    for (uint32_t hash; f->words < WORDS_A_BLOCK && (hash = next_word(&text, SEED_TEXT)); f->words++) {
        add_clue(f, (clue){.index = b->first, .is_text = true}, hash);
        b->sums[SUM_TITLE_LIKENESS] += (float)(2 * (f->title[hash % TITLE_BITS / 64] >> hash % 64 & 1));
    }
}

static bool parts_blocks(const finder *f, node *n)
{
    return !f->pres && ((node_breaks(n) && n->tag != GUMBO_TAG_BR) || n->tag == GUMBO_TAG_TD ||
                        n->tag == GUMBO_TAG_TH || n->tag == GUMBO_TAG_BUTTON || n->tag == GUMBO_TAG_SELECT ||
                        n->tag == GUMBO_TAG_NOSCRIPT || n->tag == GUMBO_TAG_BODY);
}

static void note_emphasis(finder *f, node *n, int step)
{
    f->links += n->tag == GUMBO_TAG_A ? (unsigned)step : 0;
    f->strongs += n->tag == GUMBO_TAG_B || n->tag == GUMBO_TAG_STRONG ? (unsigned)step : 0;
    f->pres += n->tag == GUMBO_TAG_PRE ? (unsigned)step : 0;
}

static void enter(finder *f, node *n)
{
    bool parts = parts_blocks(f, n);
    if (parts)
        end_block(f);
    node *around = f->depth ? f->stack[f->depth - 1].holder : n;
    f->stack[f->depth++] = (opened){UINT32_MAX, parts && !tag_is_heading(node_tag(around)) ? n : around};
    note_emphasis(f, n, 1);
    f->waiting[SUM_ELEMENTS]++;
    f->waiting[SUM_IMAGES] += n->tag == GUMBO_TAG_IMG;
    f->waiting[SUM_CONTROLS] +=
        n->tag == GUMBO_TAG_INPUT || n->tag == GUMBO_TAG_BUTTON || n->tag == GUMBO_TAG_SELECT;
    f->waiting[SUM_LINKS] += n->tag == GUMBO_TAG_A;
    f->waiting[SUM_LINKS_WITHIN] += n->tag == GUMBO_TAG_A && span_begins(node_attribute(n, "href"), "#");
}

static unit *orphan_at(const finder *f, size_t at)
{
    uint32_t code = BUF_ITEMS(f->orphans, uint32_t)[at];
    return (code % 2 ? box_at : block_at)(f->out, code / 2);
}

/* Puts the units from that block on in a box, unless they are one already. Gives which unit holds them. */
static clue gather(finder *f, uint32_t first_block, bool must_be_box)
{
    size_t end = BUF_COUNT(f->orphans, uint32_t), at = end - 1;
    while (at && orphan_at(f, at - 1)->first >= first_block)
        at--;
    uint32_t code = BUF_ITEMS(f->orphans, uint32_t)[at];
    if (at + 1 == end && (code % 2 || !must_be_box))
        return (clue){.index = code / 2, .is_box = code % 2};
    unit box = {NO_BOX, orphan_at(f, at)->first, block_count(f->out)};
    for (size_t i = at; i < end; i++)
        orphan_at(f, i)->parent = box_count(f->out);
    f->orphans.len = at * sizeof(uint32_t);
    BUF_PUSH(&f->orphans, (uint32_t){2 * box_count(f->out) + 1});
    BUF_PUSH(&f->out->boxes, box);
    return (clue){.index = box_count(f->out) - 1, .is_box = true};
}

static void leave(finder *f, node *n)
{
    uint32_t first = f->stack[--f->depth].first_block;
    f->unbegun = MIN(f->unbegun, f->depth);
    note_emphasis(f, n, -1);
    f->texts_left = f->depth ? f->texts_left : 0;
    if (parts_blocks(f, n) || !f->depth)
        end_block(f);
    bool is_within = f->is_in_block && first + 1 == block_count(f->out);
    if (first == UINT32_MAX || (is_within && f->names_within++ >= NAMED_WITHIN_A_BLOCK))
        return;
    clue where = is_within ? (clue){.index = first} : gather(f, first, !f->depth);
    unit *u = (where.is_box ? box_at : block_at)(f->out, where.index);
    uint32_t likeness = add_names(f, where, n);
    if (!is_within) {
        u->likeness = likeness;
        u->element = n;
    }
}

static void read_title(finder *f, node *root)
{
    node *title = node_find(root, GUMBO_TAG_TITLE);
    span text = title && title->size > 1 ? node_text(title + 1) : SPAN("");
    for (uint32_t hash; (hash = next_word(&text, SEED_TEXT)); f->title_words++)
        f->title[hash % TITLE_BITS / 64] |= UINT64_C(1) << hash % 64;
}

/* Menus for small screens and tables of contents say again what stands elsewhere. */
static void note_repeats(page_blocks *p)
{
    size_t size = 16;
    while (size < 4 * (size_t)block_count(p))
        size *= 2;
    uint32_t *seen = mem_zeroed(size * sizeof *seen);
    for (uint32_t i = 0; i < block_count(p); i++) {
        unit *b = block_at(p, i);
        uint32_t *earlier = &seen[b->text_hash % size];
        if (*earlier && block_at(p, *earlier - 1)->text_hash == b->text_hash) {
            b->sums[SUM_REPEATED_BYTES] = b->sums[SUM_BYTES];
            block_at(p, *earlier - 1)->sums[SUM_REPEATED_BYTES] = b->sums[SUM_BYTES] / 2;
        }
        *earlier = i + 1;
    }
    free(seen);
}

/* The heading that is most like the title, and by preference an <h1>. */
static uint32_t find_headline(const page_blocks *p)
{
    uint32_t best = UINT32_MAX;
    float best_score = 0;
    for (uint32_t i = 0; i < block_count(p); i++) {
        const unit *b = block_at(p, i);
        bool is_first_rank = node_tag(b->holder) == GUMBO_TAG_H1, is_linked = b->sums[SUM_LINKED_BYTES] > 0;
        float score = b->sums[SUM_HEADINGS] * (b->sums[SUM_TITLE_LIKENESS] + (is_first_rank ? 0.2F : -0.45F) -
                                               (is_linked ? 0.15F : 0));
        if (score > best_score) {
            best_score = score;
            best = i;
        }
    }
    return best;
}

static void add_to_parent(const page_blocks *p, const unit *u)
{
    for (block_sum s = 0; u->parent != NO_BOX && s < SUMS; s++)
        box_at(p, u->parent)->sums[s] += u->sums[s];
}

void blocks_find(node *root, page_blocks *out)
{
    finder f = {out, .texts_a_block = root->size / 2 / MOST_BLOCKS};
    *out = (page_blocks){0};
    read_title(&f, root);
    for (walk w = walk_from(root); walk_next(&w);) {
        if (w.leaving)
            leave(&f, w.at);
        else if (!(w.skip = w.at->flags & (NODE_UNSEEN | NODE_DROPPED) || w.at->tag == GUMBO_TAG_SVG))
            (node_is_element(w.at) ? enter : read_text)(&f, w.at);
    }
    buf_free(&f.orphans);
    note_repeats(out);
    out->headline = find_headline(out);
    BUF_EACH (out->blocks, const unit, u)
        add_to_parent(out, u);
    BUF_EACH (out->boxes, const unit, u)
        add_to_parent(out, u);
}

void blocks_free(page_blocks *p)
{
    buf_free(&p->blocks);
    buf_free(&p->boxes);
    buf_free(&p->clues);
}

void block_add_text(const unit *block, buf *out)
{
    buf raw = {0};
    for (node *n = block->first_text; n <= block->last_text;
         n = n->flags & NODE_UNSEEN || node_is_permalink(n) ? node_end(n) : n + 1)
        buf_add(&raw, node_breaks(n) ? SPAN(" ") : node_text(n));
    buf_add_collapsed(out, buf_span(&raw));
    buf_free(&raw);
}
