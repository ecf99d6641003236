/* What train.py needs of the product. It reads pages from stdin, each behind its length, and answers
 * likewise.
 *
 * With no argument the answer is the page's blocks, boxes, measures and clues. With the file of a model, it
 * is the main text by that model. */
#include "base/file.h"
#include "base/wire.h"
#include "extract/builder.h"
#include "extract/main_content.h"
#include "extract/text.h"
#include "extract/tidy.h"

#include <unistd.h>

static void add_numbers(buf *out, const uint32_t *numbers, size_t count)
{
    buf_add(out, (span){(const char *)numbers, count * sizeof *numbers});
}

static void describe(const page_blocks *p, buf *out)
{
    uint32_t blocks = block_count(p), units = blocks + box_count(p);
    add_numbers(out, (uint32_t[]){blocks, units, (uint32_t)BUF_COUNT(p->clues, clue)}, 3);
    if (!blocks)
        return;
    features_measure(p, (features *)(void *)buf_room(out, units * sizeof(features)));
    out->len += units * sizeof(features);
    for (uint32_t i = 0; i < units; i++) {
        const unit *u = unit_at(p, i);
        add_numbers(out,
                    (uint32_t[]){u->parent == NO_BOX ? i : blocks + u->parent, u->first, u->end,
                                 (uint32_t)u->sums[SUM_BYTES]},
                    4);
    }
    BUF_EACH (p->clues, const clue, c)
        add_numbers(out, (uint32_t[]){c->hash, c->index + (c->is_box ? blocks : 0), c->is_text}, 3);
    BUF_EACH (p->blocks, const unit, b) {
        block_add_text(b, out);
        buf_add_char(out, '\n');
    }
}

int main(int argc, char **argv)
{
    buf weights = {0}, html = {0}, answer = {0};
    bool ok = argc == 1 || (file_read_path(argv[1], SIZE_MAX, &weights) && weights.len == sizeof(model));
    for (; ok && file_read_frame(STDIN_FILENO, &html); answer.len = 0) {
        tree t = {0};
        page_blocks p;
        tree_build(buf_span(&html), false, &t);
        tree_tidy(&t);
        blocks_find(tree_node(&t, 0), &p);
        if (weights.len) {
            flag_asides(BUF_ITEMS(weights, model), tree_node(&t, 0), &p);
            write_text(&(outline){.omitted = NODE_UNSEEN | NODE_ASIDE}, tree_node(&t, 0), &answer);
        } else {
            describe(&p, &answer);
        }
        ok = file_write_frame(STDOUT_FILENO, buf_span(&answer));
        blocks_free(&p);
        tree_free(&t);
    }
    buf_free(&weights);
    buf_free(&html);
    buf_free(&answer);
    return !ok;
}
