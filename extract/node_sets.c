#include "extract/node_sets.h"

#include "base/digest.h"

node_set set_empty(node *root)
{
    return (node_set){root, mem_zeroed(root->size)};
}

node_set set_of_elements(node *root)
{
    node_set s = set_empty(root);
    for (uint32_t i = 0; i < root->size; i += root[i].tag == GUMBO_TAG_TEMPLATE ? root[i].size : 1)
        s.has[i] = node_is_element(root + i);
    return s;
}

static node_set set_copy(node_set s)
{
    node_set copy = set_empty(s.root);
    memcpy(copy.has, s.has, s.root->size);
    return copy;
}

void set_free(node_set s)
{
    free(s.has);
}

void set_unite(node_set s, node_set other)
{
    EACH_MEMBER (other, i)
        s.has[i] = true;
    set_free(other);
}

void set_intersect(node_set s, node_set other)
{
    EACH_MEMBER (s, i)
        s.has[i] = other.has[i];
    set_free(other);
}

void set_subtract(node_set s, node_set other)
{
    EACH_MEMBER (other, i)
        s.has[i] = false;
    set_free(other);
}

/* The element that a step to this one comes from: its parent, or the element before it. UINT32_MAX for none.
 */
static uint32_t *find_origins(node_set elements, combinator how)
{
    uint32_t size = elements.root->size, *origins = mem_zeroed(2 * sizeof *origins * size),
             *last_child = origins + size;
    EACH_MEMBER (elements, i) {
        uint32_t parent = i - elements.root[i].up;
        origins[i] = !i                   ? UINT32_MAX
                     : how <= TO_CHILDREN ? parent
                     : last_child[parent] ? last_child[parent]
                                          : UINT32_MAX;
        last_child[parent] = i;
    }
    return origins;
}

static void step(node_set s, combinator how, bool goes_back)
{
    node_set elements = set_of_elements(s.root), from = set_copy(s);
    uint32_t size = s.root->size, *origins = find_origins(elements, how);
    bool goes_on = how == TO_DESCENDANTS || how == TO_LATER;
    memset(s.has, false, size);
    for (uint32_t n = 0; n < size; n++) {
        uint32_t i = goes_back ? size - 1 - n : n;
        if (!elements.has[i] || origins[i] == UINT32_MAX)
            continue;
        uint32_t source = goes_back ? i : origins[i], target = goes_back ? origins[i] : i;
        s.has[target] |= from.has[source] || (goes_on && s.has[source]);
    }
    free(origins);
    set_free(elements);
    set_free(from);
}

void set_step_forward(node_set s, combinator how)
{
    step(s, how, false);
}

void set_step_back(node_set s, combinator how)
{
    step(s, how, true);
}

static bool is_in_series(css_series places, int64_t place)
{
    int64_t beyond = place - places.first;
    return places.step ? beyond % places.step == 0 && beyond / places.step >= 0 : !beyond;
}

typedef struct {
    uint64_t siblings; /* A hash of their parent, and perhaps of their name. */
    uint32_t count;
} tally;

static uint32_t count_one_more(tally *tallies, size_t slots, uint64_t siblings)
{
    size_t at = siblings % slots;
    while (tallies[at].count && tallies[at].siblings != siblings)
        at = (at + 1) % slots;
    tallies[at].siblings = siblings;
    return ++tallies[at].count;
}

void set_keep_places(node_set s, node_set among, css_series places, bool from_end, bool of_type)
{
    node_set parents = set_empty(s.root);
    size_t slots = 1;
    EACH_MEMBER (s, i)
        parents.has[i - s.root[i].up] = true;
    EACH_MEMBER (among, i)
        slots += (among.has[i] = parents.has[i - s.root[i].up]) ? 2 : 0;
    tally *tallies = mem_zeroed(slots * sizeof *tallies);
    buf name = {0};
    for (uint32_t n = 0; n < s.root->size; n++, name.len = 0) {
        uint32_t i = from_end ? s.root->size - 1 - n : n;
        if (!among.has[i])
            continue;
        buf_add_lower(&name, of_type ? node_name(s.root + i) : SPAN(""));
        s.has[i] &= is_in_series(
            places, count_one_more(tallies, slots, hash_of(buf_span(&name), i ? i - s.root[i].up + 1 : 0)));
    }
    set_intersect(s, among);
    set_free(parents);
    free(tallies);
    buf_free(&name);
}
