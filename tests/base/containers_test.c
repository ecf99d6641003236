#include "base/coding.h"
#include "base/heap.h"
#include "base/sorter.h"
#include "base/wire.h"
#include "tests/support/support.h"

START_TEST(a_heap_gives_the_least_after_any_changes)
{
    heap h = {0};
    heap_node nodes[200] = {{0}};
    for (int step = 0; step < 20000; step++) {
        heap_node *node = &nodes[chance(COUNT_OF(nodes))];
        if (chance(3))
            heap_put(&h, node, (int64_t)chance(1000));
        else
            heap_remove(node);
        for (size_t i = 0; i < COUNT_OF(nodes); i++)
            require(!nodes[i].home || heap_top(&h)->key <= nodes[i].key, "at step %d", step);
    }
    heap_free(&h);
}
END_TEST

START_TEST(a_sorter_loses_nothing_when_it_spills)
{
    for (size_t memory = 4 * KIB; memory <= 16 * MIB; memory *= 16) {
        sorter *s = sorter_new(memory, temporary_folder());
        buf record = {0};
        uint64_t sum = 0, last = 0, count = 0;
        for (int i = 0; i < 20000; i++, record.len = 0) {
            uint64_t number = chance(1 << 20);
            sum += number;
            wire_put_fixed(&record, number, 4);
            buf_add_zeros(&record, chance(40));
            sorter_add(s, buf_span(&record));
        }
        for (span next; sorter_next(s, &next); count++) {
            require(wire_fixed_at(next, 0, 4) >= last, "out of order");
            last = wire_fixed_at(next, 0, 4);
            sum -= last;
        }
        ck_assert(count == 20000 && !sum && sorter_check(s, &(error){""}));
        sorter_free(s);
        buf_free(&record);
    }
}
END_TEST

START_TEST(a_wire_that_runs_out_is_bad)
{
    buf out = {0};
    wire_put(&out, UINT64_MAX);
    wire_put_span(&out, SPAN("hello"));
    for (size_t len = 0; len <= out.len; len++) {
        wire in = {span_first(buf_span(&out), len), false};
        bool is_whole = wire_get(&in) == UINT64_MAX && span_is(wire_get_span(&in), "hello");
        ck_assert(is_whole == (len == out.len) && in.bad != is_whole);
    }
    buf_free(&out);
}
END_TEST

START_TEST(stacked_codings_are_undone_within_the_limit)
{
    coder *c = coder_new();
    buf plain = {0}, inner = {0}, outer = {0}, out = {0};
    buf_add_zeros(&plain, 3 * MIB);
    coder_gzip(c, buf_span(&plain), &inner);
    coder_zstd(c, buf_span(&inner), &outer);
    ck_assert_int_eq(coder_decode(c, SPAN("GZIP, none, zstd"), buf_span(&outer), plain.len, &out), DECODED);
    ck_assert(span_equal(buf_span(&out), buf_span(&plain)));
    ck_assert_int_eq(coder_decode(c, SPAN("gzip, zstd"), buf_span(&outer), plain.len - 1, &out),
                     DECODE_TOO_LARGE);
    ck_assert_int_eq(
        coder_decode(c, SPAN("gzip"), span_first(buf_span(&inner), inner.len / 2), 4 * MIB, &out),
        DECODE_BROKEN);
    ck_assert_int_eq(
        coder_decode(c, SPAN("zstd"), span_first(buf_span(&outer), outer.len - 1), 4 * MIB, &out),
        DECODE_BROKEN);
    ck_assert_int_eq(coder_decode(c, SPAN("br"), SPAN("not brotli"), 4 * MIB, &out), DECODE_BROKEN);
    buf *all[] = {&plain, &inner, &outer, &out};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        buf_free(all[i]);
    coder_free(c);
}
END_TEST

TESTS(a_heap_gives_the_least_after_any_changes, a_sorter_loses_nothing_when_it_spills,
      a_wire_that_runs_out_is_bad, stacked_codings_are_undone_within_the_limit)
