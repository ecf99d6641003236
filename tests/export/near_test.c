#include "export/near.h"
#include "tests/support/support.h"

#define TEXTS 400
#define WORDS 400

static void make_signature(const unsigned *words, unsigned edits_in_1000, signature *out)
{
    buf text = {0};
    for (size_t i = 0; i < WORDS; i++) {
        uint64_t edit = chance(1000) < edits_in_1000 ? 1 + chance(3) : 0; /* Replace, drop or insert. */
        if (edit == 1 || edit == 3)
            buf_printf(&text, "e%u ", (unsigned)chance(100000));
        if (!edit || edit == 3)
            buf_printf(&text, "w%u ", words[i]);
    }
    signature_of(buf_span(&text), out);
    buf_free(&text);
}

/* Gives how many of the edited texts are taken for their own originals. None may be taken for another's. */
static int count_found(unsigned edits_in_1000)
{
    scratch *index = scratch_new(temporary_folder());
    buf original = {0};
    int found = 0;
    for (int i = 0; i < TEXTS; i++) {
        unsigned words[WORDS];
        for (unsigned w = 0; w < WORDS; w++) /* A quarter of each is the same, as a site's template is. */
            words[w] = w < WORDS / 4 ? w : (unsigned)chance(chance(5000) + 1);
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        signature s;
        make_signature(words, 0, &s);
        require(!near_find_or_add(index, &s, span_of(name), &original),
                "two texts that differ are taken for one");
        make_signature(words, edits_in_1000, &s);
        if (near_find_or_add(index, &s, SPAN("edited"), &original)) {
            assert_buf(original, name);
            found++;
        }
    }
    printf("near duplicates: with %.1f%% of the words edited, %d of %d are found\n", edits_in_1000 / 10.0,
           found, TEXTS);
    buf_free(&original);
    scratch_free(index);
    return found;
}

START_TEST(small_edits_are_found_and_large_ones_are_not)
{
    ck_assert_int_eq(count_found(5), TEXTS);
    ck_assert_int_ge(count_found(10), TEXTS * 99 / 100);
    ck_assert_int_ge(count_found(20), TEXTS * 90 / 100);
    ck_assert_int_le(count_found(50), TEXTS / 2);
    ck_assert_int_eq(count_found(200), 0);
}
END_TEST

TESTS(small_edits_are_found_and_large_ones_are_not)
