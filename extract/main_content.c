#include "extract/main_content.h"

/* A word that is wrongly kept costs less than one that is lost, so this is well below a half. */
#define LEAST_LIKELIHOOD 0.25F
#define SURE_LIKELIHOOD 0.9F
#define SMALL_PAGE_BYTES 300
#define WHOLE_SHARE 0.6F
#define NEARLY_ALL 0.9F
#define BODY_SHARE 0.85F
#define SECTION_PROSE_BYTES 200
#define MOST_WRAPPERS 2

typedef struct {
    const page_blocks *page;
    float *likelihoods;
    bool *is_kept, *is_furniture; /* For each block. */
    float *kept_bytes;            /* For each box. */
} judgement;

static bool is_marked_furniture(node *n, bool in_content)
{
    GumboTag kind = node_tag(n);
    /* One that opens a panel is that panel's heading, such as a question among the frequently asked. */
    if (kind == GUMBO_TAG_BUTTON)
        return !node_attribute(n, "aria-controls").ptr && !node_attribute(n, "aria-expanded").ptr &&
               !tag_is_heading(node_tag(node_parent(n)));
    return kind == GUMBO_TAG_NAV || kind == GUMBO_TAG_FOOTER || kind == GUMBO_TAG_SELECT ||
           (kind == GUMBO_TAG_HEADER && !in_content);
}

static void find_furniture(const judgement *j, node *root)
{
    const page_blocks *p = j->page;
    node *furniture_end = root, *content_end = root;
    uint32_t block = 0;
    for (node *n = root; block < block_count(p); n++) {
        if (n == block_at(p, block)->first_text)
            j->is_furniture[block++] = n < furniture_end;
        else if (n->tag == GUMBO_TAG_MAIN || n->tag == GUMBO_TAG_ARTICLE || n->tag == GUMBO_TAG_SECTION)
            content_end = MAX(content_end, node_end(n));
        else if (n >= furniture_end && is_marked_furniture(n, n < content_end))
            furniture_end = node_end(n);
    }
}

static void sum_up(const judgement *j)
{
    const page_blocks *p = j->page;
    memset(j->kept_bytes, 0, box_count(p) * sizeof *j->kept_bytes);
    for (uint32_t i = 0; i < block_count(p); i++)
        j->kept_bytes[block_at(p, i)->parent] += j->is_kept[i] ? block_at(p, i)->sums[SUM_BYTES] : 0;
    for (uint32_t i = 0; i + 1 < box_count(p); i++)
        j->kept_bytes[box_at(p, i)->parent] += j->kept_bytes[i];
}

static float kept_share(const judgement *j, uint32_t box)
{
    return j->kept_bytes[box] / (box_at(j->page, box)->sums[SUM_BYTES] + 1);
}

/* Gives whether it has kept any. */
static bool keep_likely(const judgement *j, float least)
{
    const page_blocks *p = j->page;
    for (uint32_t i = 0; i < block_count(p); i++)
        j->is_kept[i] =
            j->likelihoods[i] >= (j->is_furniture[i] && least > 0 ? MAX(SURE_LIKELIHOOD, least) : least);
    sum_up(j);
    return j->kept_bytes[box_count(p) - 1] > 0;
}

/* A page of a few lines is like none that the model knows, and all counts but its furniture and lists of
 * links. */
static void take_verdicts(const judgement *j)
{
    const float *all = box_at(j->page, box_count(j->page) - 1)->sums;
    for (uint32_t i = 0; all[SUM_BYTES] < SMALL_PAGE_BYTES && i < block_count(j->page); i++)
        j->likelihoods[i] = !j->is_furniture[i] && (block_at(j->page, i)->sums[SUM_LINKED_BYTES] <
                                                        block_at(j->page, i)->sums[SUM_BYTES] ||
                                                    node_tag(block_at(j->page, i)->holder) != GUMBO_TAG_LI);
    if (!keep_likely(j, LEAST_LIKELIHOOD) && !keep_likely(j, LEAST_LIKELIHOOD / 8))
        keep_likely(j, 0);
}

static bool is_written_part(const unit *block)
{
    GumboTag kind = node_tag(block->holder);
    return kind == GUMBO_TAG_P || kind == GUMBO_TAG_PRE || kind == GUMBO_TAG_DT || kind == GUMBO_TAG_DD ||
           kind == GUMBO_TAG_TD || kind == GUMBO_TAG_TH;
}

/* The innermost box that has nearly all that is kept, if it has little else: the body of a document. */
static const unit *find_body(const judgement *j)
{
    uint32_t box = 0;
    while (j->kept_bytes[box] < NEARLY_ALL * j->kept_bytes[box_count(j->page) - 1])
        box++;
    return kept_share(j, box) >= BODY_SHARE ? box_at(j->page, box) : NULL;
}

/* For each box, the bytes of the paragraphs that it holds itself: those that are kept, less those that are
 * not. */
static float *weigh_own_prose(const judgement *j)
{
    float *balance = mem_zeroed(box_count(j->page) * sizeof(float));
    for (uint32_t i = 0; i < block_count(j->page); i++) {
        const unit *block = block_at(j->page, i);
        if (node_tag(block->holder) == GUMBO_TAG_P)
            balance[block->parent] += block->sums[SUM_PROSE_BYTES] * (j->is_kept[i] ? 1.0F : -1.0F);
    }
    return balance;
}

/* Text with a paragraph, a listing or a cell missing is worse than text with a line too many. So none is left
 * out of the body, of a box that is mostly kept, or of a section whose own prose is kept. */
static void fill_gaps(const judgement *j)
{
    const page_blocks *p = j->page;
    const unit *body = find_body(j);
    float *prose = weigh_own_prose(j);
    bool *is_whole = mem_zeroed(box_count(p));
    for (uint32_t i = box_count(p); i--;) {
        const unit *box = box_at(p, i);
        is_whole[i] = box == body ||
                      (box->parent != NO_BOX && (is_whole[box->parent] || prose[i] >= SECTION_PROSE_BYTES));
    }
    for (uint32_t i = 0; i < block_count(p); i++) {
        uint32_t box = block_at(p, i)->parent;
        j->is_kept[i] |= (is_whole[box] || kept_share(j, box) >= WHOLE_SHARE) && !j->is_furniture[i] &&
                         is_written_part(block_at(p, i));
    }
    free(prose);
    free(is_whole);
}

/* The element of that kind around a block, a few levels up at most, or NULL. */
static node *enclosing(const unit *block, GumboTag kind)
{
    node *n = block->holder;
    for (int level = 0; n && n->tag != kind; level++)
        n = level < MOST_WRAPPERS ? node_parent(n) : NULL;
    return n;
}

static bool is_kept_paragraph(const judgement *j, uint32_t block)
{
    return block < block_count(j->page) && j->is_kept[block] &&
           node_tag(block_at(j->page, block)->holder) == GUMBO_TAG_P;
}

/* As in "Figure 1: ...", by which the text refers to it. */
static bool is_numbered(const unit *caption)
{
    buf line = {0};
    block_add_text(caption, &line);
    span rest = buf_span(&line);
    span_cut(&rest, ' ');
    span number = span_cut(&rest, ' ');
    bool found = number.len && is_digit(number.ptr[0]) && (span_has(number, '.') || span_has(number, ':'));
    buf_free(&line);
    return found;
}

/* A picture between two kept paragraphs stays, as one with no caption does. The captions that the model
 * rejects are mostly credits, so only one with a number stays with it. */
static void keep_figures(const judgement *j)
{
    for (uint32_t i = 1; i < block_count(j->page); i++) {
        bool is_gap = !j->is_kept[i] && !j->is_furniture[i] && is_kept_paragraph(j, i - 1) &&
                      is_kept_paragraph(j, i + 1);
        node *caption = is_gap ? enclosing(block_at(j->page, i), GUMBO_TAG_FIGCAPTION) : NULL;
        j->is_kept[i] |= caption != NULL;
        if (caption && !is_numbered(block_at(j->page, i)))
            node_flag(caption, NODE_ASIDE);
    }
}

/* The <footer> of a quotation is no furniture: it names the speaker. The model takes it for a sign against
 * the whole quotation, which therefore also stays if it stands between two kept paragraphs. */
static void keep_quotations(const judgement *j)
{
    BUF_EACH (j->page->boxes, const unit, box) {
        node *footer = j->is_furniture[box->end - 1]
                           ? enclosing(block_at(j->page, box->end - 1), GUMBO_TAG_FOOTER)
                           : NULL;
        node *quotation = footer ? node_parent(footer) : NULL;
        if (node_tag(quotation) != GUMBO_TAG_BLOCKQUOTE ||
            block_at(j->page, box->first)->first_text < quotation)
            continue;
        if (j->is_kept[box->first] ||
            (box->first && is_kept_paragraph(j, box->first - 1) && is_kept_paragraph(j, box->end)))
            memset(j->is_kept + box->first, true, box->end - box->first);
    }
}

static void keep_headings(const judgement *j)
{
    const page_blocks *p = j->page;
    for (uint32_t i = block_count(p) - 1; i--;)
        j->is_kept[i] |= block_at(p, i)->sums[SUM_HEADINGS] && !j->is_furniture[i] && j->is_kept[i + 1] &&
                         !block_at(p, i)->sums[SUM_LINKED_BYTES];
    if (p->headline != UINT32_MAX)
        j->is_kept[p->headline] |=
            !j->is_furniture[p->headline] || block_at(p, p->headline)->sums[SUM_TITLE_LIKENESS] > 0.5F;
}

/* A cell keeps its place in its table, whatever becomes of its text. */
static void flag_element(node *element)
{
    if (element && element->tag != GUMBO_TAG_TD && element->tag != GUMBO_TAG_TH)
        node_flag(element, NODE_ASIDE);
}

/* What has no text, such as a picture, goes with the blocks on both sides of it, or else with its box. */
static void flag_between(const judgement *j, node *from, node *end, uint32_t next)
{
    const page_blocks *p = j->page;
    bool before = next && j->is_kept[next - 1], after = next < block_count(p) && j->is_kept[next];
    const unit *beside = before && after ? NULL
                         : before        ? block_at(p, next - 1)
                         : after         ? block_at(p, next)
                                         : NULL;
    node *box =
        beside && kept_share(j, beside->parent) >= WHOLE_SHARE ? box_at(p, beside->parent)->element : NULL;
    for (node *n = from; !(before && after) && n < end; n++)
        if ((n->tag == GUMBO_TAG_IMG || !node_is_element(n)) && !(box && n > box && n < node_end(box)) &&
            (node_is_element(n) || span_trim(node_text(n)).len))
            node_flag(n, NODE_ASIDE);
}

static void flag_nodes(const judgement *j, node *root)
{
    const page_blocks *p = j->page;
    node *from = root;
    for (uint32_t i = 0; i < block_count(p); i++) {
        const unit *block = block_at(p, i);
        flag_between(j, from, block->first_text, i);
        from = block->last_text + 1;
        for (node *n = block->first_text - 1; n < from; n++)
            if (j->is_kept[i] ? node_is_permalink(n)
                              : n >= block->first_text && (!node_is_element(n) || n->tag == GUMBO_TAG_IMG))
                node_flag(n, NODE_ASIDE);
        if (!j->is_kept[i])
            flag_element(block->element);
    }
    flag_between(j, from, node_end(root), block_count(p));
    for (uint32_t i = 0; i < box_count(p); i++)
        if (!j->kept_bytes[i])
            flag_element(box_at(p, i)->element);
}

void flag_asides(const model *m, node *root, const page_blocks *p)
{
    uint32_t count = block_count(p);
    if (!count)
        return;
    judgement j = {p, mem_zeroed(count * sizeof(float)), mem_zeroed(count), mem_zeroed(count),
                   mem_zeroed(box_count(p) * sizeof(float))};
    model_judge(m, p, j.likelihoods);
    find_furniture(&j, root);
    take_verdicts(&j);
    fill_gaps(&j);
    keep_figures(&j);
    keep_quotations(&j);
    keep_headings(&j);
    sum_up(&j);
    flag_nodes(&j, root);
    free(j.likelihoods);
    free(j.is_kept);
    free(j.is_furniture);
    free(j.kept_bytes);
}
