#include "extract/model.h"

#include <math.h>

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx2", "default"), flatten))
#else
#define FOR_EACH_PROCESSOR
#endif

const model TRAINED_MODEL = {
#include "extract/weights.inc"
};

/* Spelt out, because compilers vectorize the products across the rows, which is ten times slower. */
#define LANES 8
typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float)), may_alias));
static_assert(WIDTH == 2 * LANES, "add_product takes a row in two parts");

typedef union {
    float at[WIDTH];
    lanes parts[WIDTH / LANES];
} vector;

typedef struct {
    vector description;
    vector within; /* The sum of its blocks' states, by their weights. */
    vector summary, ancestors;
    vector context; /* Of a box: what it gives each of its own blocks. */
    vector state;   /* Of a block. */
    float weight, content_bytes, content_before;
} unit_work;

static inline void add_scaled(vector *to, const float *from, float factor)
{
    for (int i = 0; i < WIDTH / LANES; i++)
        to->parts[i] += ((const lanes *)from)[i] * factor;
}

/* Odd and even rows are summed apart, so that one addition need not wait for the last. */
static inline void add_product(vector *to, const float (*rows)[WIDTH], const float *in, int count)
{
    lanes low = to->parts[0], high = to->parts[1], odd_low = {0}, odd_high = {0};
    for (int row = 0; row < count; row += 2) {
        const lanes *pair = (const lanes *)rows[row];
        low += pair[0] * in[row];
        high += pair[1] * in[row];
        if (row + 1 < count) {
            odd_low += pair[2] * in[row + 1];
            odd_high += pair[3] * in[row + 1];
        }
    }
    to->parts[0] = low + odd_low;
    to->parts[1] = high + odd_high;
}

static inline vector vector_of(const float *values)
{
    vector v;
    memcpy(v.at, values, sizeof v.at);
    return v;
}

static inline vector larger(vector a, vector b)
{
    for (int i = 0; i < WIDTH; i++)
        a.at[i] = a.at[i] > b.at[i] ? a.at[i] : b.at[i];
    return a;
}

static inline vector rectified(vector v)
{
    return larger(v, (vector){0});
}

/* The clues of the markup and of the text are summed apart, in fields that the rounds use later. */
static void add_clues(const model *m, const page_blocks *p, unit_work *work)
{
    BUF_EACH (p->clues, const clue, c) {
        uint32_t slot = c->hash % CLUE_SLOTS;
        while (m->clues[slot].hash && m->clues[slot].hash != c->hash)
            slot = (slot + 1) % CLUE_SLOTS;
        if (!m->clues[slot].hash)
            continue;
        unit_work *w = &work[c->index + (c->is_box ? block_count(p) : 0)];
        vector *sum = c->is_text ? &w->summary : &w->within;
        for (int i = 0; i < WIDTH; i++)
            sum->at[i] += (float)m->clues[slot].values[i];
        ++*(c->is_text ? &w->content_bytes : &w->weight);
    }
}

static void describe(const model *m, const page_blocks *p, unit_work *work, uint32_t count)
{
    features *measures = mem_resize(NULL, count * sizeof *measures);
    features_measure(p, measures);
    add_clues(m, p, work);
    for (uint32_t i = 0; i < count; i++) {
        vector sum = vector_of(m->bias);
        add_product(&sum, m->measures, measures[i].of, FEATURES);
        add_scaled(&sum, work[i].within.at, 1 / CLUE_SCALE / sqrtf(work[i].weight + 1));
        add_scaled(&sum, work[i].summary.at, 1 / CLUE_SCALE / sqrtf(work[i].content_bytes + 1));
        work[i].state = work[i].description = rectified(sum);
    }
    free(measures);
}

/* Gives the bytes of the page that are likely content. */
static float pool_upward(const page_blocks *p, unit_work *work, const float *likelihoods)
{
    uint32_t blocks = block_count(p);
    float all = 0;
    for (unit_work *w = work; w < work + blocks + box_count(p); w++) {
        w->within = (vector){0};
        w->weight = w->content_bytes = 0;
    }
    for (uint32_t i = 0; i < blocks + box_count(p); i++) {
        const unit *u = unit_at(p, i);
        unit_work *w = &work[i];
        if (i < blocks) {
            w->weight = sqrtf(u->sums[SUM_BYTES] + 1);
            add_scaled(&w->within, w->state.at, w->weight);
            w->content_before = all;
            all += w->content_bytes = likelihoods[i] * u->sums[SUM_BYTES];
        }
        if (u->parent == NO_BOX)
            continue;
        unit_work *parent = &work[blocks + u->parent];
        add_scaled(&parent->within, w->within.at, 1);
        parent->weight += w->weight;
        parent->content_bytes += w->content_bytes;
    }
    return all;
}

static void summarise(const model_round *r, const page_blocks *p, unit_work *work, float all)
{
    for (uint32_t i = 0; i < block_count(p) + box_count(p); i++) {
        const unit *u = unit_at(p, i);
        unit_work *w = &work[i];
        float verdicts[] = {w->content_bytes / (all + 1), w->content_bytes / (u->sums[SUM_BYTES] + 1),
                            work[u->first].content_before / (all + 1)};
        vector sum = vector_of(r->unit_bias), mean = {0};
        add_scaled(&mean, w->within.at, 1 / w->weight);
        add_product(&sum, r->own, w->description.at, WIDTH);
        add_product(&sum, r->within, mean.at, WIDTH);
        add_product(&sum, r->verdicts, verdicts, COUNT_OF(verdicts));
        w->summary = rectified(sum);
    }
}

static void spread_downward(const model_round *r, const page_blocks *p, unit_work *boxes)
{
    vector from_page = vector_of(r->block_bias);
    add_product(&from_page, r->page, boxes[box_count(p) - 1].summary.at, WIDTH);
    for (uint32_t i = box_count(p); i--;) {
        uint32_t parent = box_at(p, i)->parent;
        unit_work *w = &boxes[i];
        /* The box that holds all has had its say, and would drown that of the others. */
        w->ancestors = parent == NO_BOX ? (vector){0} : larger(boxes[parent].ancestors, w->summary);
        w->context = from_page;
        add_product(&w->context, r->parent, w->summary.at, WIDTH);
        add_product(&w->context, r->ancestors, w->ancestors.at, WIDTH);
    }
}

static void judge_blocks(const model_round *r, const page_blocks *p, unit_work *work, float *likelihoods)
{
    uint32_t blocks = block_count(p);
    vector previous = {0};
    for (uint32_t i = 0; i < blocks; i++) {
        vector sum = work[blocks + block_at(p, i)->parent].context,
               next = i + 1 < blocks ? work[i + 1].state : (vector){0};
        add_product(&sum, r->block, work[i].summary.at, WIDTH);
        add_product(&sum, r->previous, previous.at, WIDTH);
        add_product(&sum, r->next, next.at, WIDTH);
        previous = work[i].state;
        work[i].state = rectified(sum);
        float odds = r->out_bias;
        for (int j = 0; j < WIDTH; j++)
            odds += r->out[j] * work[i].state.at[j];
        likelihoods[i] = 1 / (1 + expf(-odds));
    }
}

FOR_EACH_PROCESSOR void model_judge(const model *m, const page_blocks *p, float *likelihoods)
{
    uint32_t count = block_count(p) + box_count(p);
    unit_work *work = mem_zeroed(count * sizeof *work);
    describe(m, p, work, count);
    for (uint32_t i = 0; i < block_count(p); i++)
        likelihoods[i] = 1;
    for (const model_round *r = m->rounds; r < m->rounds + ROUNDS; r++) {
        summarise(r, p, work, pool_upward(p, work, likelihoods));
        spread_downward(r, p, work + block_count(p));
        judge_blocks(r, p, work, likelihoods);
    }
    free(work);
}
