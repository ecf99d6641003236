#include "storage/bodies.h"
#include "storage/fetches.h"
#include "storage/scratch.h"
#include "storage/state.h"
#include "tests/support/support.h"

START_TEST(a_newer_format_is_refused_and_a_second_writer_too)
{
    error err;
    store *s = store_open(temporary_folder(), STORE_CREATE, &err);
    ck_assert(store_is_busy(temporary_folder()) && !store_open(temporary_folder(), STORE_WRITE, &err) &&
              strstr(err.text, "another tiptoe"));
    txn *t = txn_write(s);
    txn_put(t, TABLE_META, SPAN("format"), SPAN("999"));
    ck_assert(txn_commit(t, &err));
    store_close(s);
    ck_assert(!store_open(temporary_folder(), STORE_READ, &err) && strstr(err.text, "newer tiptoe"));
}
END_TEST

static bool has_map_for_random_reads(void)
{
    FILE *maps = fopen("/proc/self/smaps", "r");
    bool found = false;
    for (char line[512]; fgets(line, sizeof line, maps);)
        found |= span_begins(span_of(line), "VmFlags:") && strstr(line, " rr ");
    fclose(maps);
    return found;
}

START_TEST(a_writer_reads_ahead_only_while_it_is_asked_to)
{
    error err;
    for (int run = 0; run < 2; run++) {
        store *s = store_open(temporary_folder(), STORE_CREATE, &err);
        ck_assert(has_map_for_random_reads());
        store_read_ahead(s, true);
        ck_assert(!has_map_for_random_reads());
        store_read_ahead(s, false);
        ck_assert(has_map_for_random_reads());
        store_close(s);
    }
}
END_TEST

START_TEST(bodies_of_any_size_come_back_across_commits)
{
    error err;
    store *s = store_open(temporary_folder(), STORE_CREATE, &err);
    buf all = {0}, out = {0};
    body_record bodies[60];
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        txn *t = txn_write(s);
        pack_writer packs;
        pack_open(&packs, t);
        size_t start = all.len, len = i == 1 ? 32752 - start % 32752 : chance(i % 5 ? 9000 : 150000);
        while (all.len < start + len)
            buf_add_char(&all, (char)chance(256));
        bodies[i] = (body_record){pack_append(&packs, t, span_after(buf_span(&all), start)), len};
        pack_flush(&packs, t);
        pack_close(&packs);
        ck_assert(txn_commit(t, &err));
    }
    txn *t = txn_read(s);
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        ck_assert(body_read_stored(t, &bodies[i], &out));
    ck_assert(span_equal(buf_span(&out), buf_span(&all)));
    txn_abort(t);
    store_close(s);
    buf_free(&all);
    buf_free(&out);
}
END_TEST

START_TEST(any_flipped_bit_of_a_fetch_record_is_noticed)
{
    buf bytes = {0};
    fetch_record back;
    fetch_record_encode(
        &(fetch_record){
            .url = SPAN("http://a/"), .status = 200, .response = SPAN("A: b\r\n"), .has_body = true},
        &bytes);
    ck_assert(fetch_record_decode(buf_span(&bytes), &back) && back.status == 200 && back.has_body);
    for (size_t bit = 0; bit < bytes.len * 8; bit++) {
        ((unsigned char *)bytes.ptr)[bit / 8] ^= 1 << bit % 8;
        require(!fetch_record_decode(buf_span(&bytes), &back), "bit %zu", bit);
        ((unsigned char *)bytes.ptr)[bit / 8] ^= 1 << bit % 8;
    }
    buf_free(&bytes);
}
END_TEST

START_TEST(the_crawls_clock_ignores_the_wall_within_one_boot_and_never_goes_back)
{
    crawl_state s = {.crawl_time = YEAR, .boot_id = 7, .steady_time = HOUR, .wall_time = 50 * YEAR};
    ck_assert_int_eq(state_time_at(&s, 7, HOUR + SECOND, 60 * YEAR), YEAR + SECOND);
    ck_assert_int_eq(state_time_at(&s, 8, MINUTE, 50 * YEAR + DAY), YEAR + DAY);
    ck_assert_int_eq(state_time_at(&s, 8, MINUTE, 40 * YEAR), YEAR);
}
END_TEST

START_TEST(a_body_that_decodes_to_other_bytes_is_refused)
{
    buf out = {0};
    coder *c = coder_new();
    body_ref body = {sha256_of(SPAN("right")), 5};
    ck_assert(body_unpack(c, SPAN("right"), "", body, &out) &&
              !body_unpack(c, SPAN("wrong"), "", body, &out));
    coder_free(c);
    buf_free(&out);
}
END_TEST

START_TEST(a_body_stays_until_its_last_use_and_an_unclaimed_run_goes)
{
    store *s = store_open(temporary_folder(), STORE_CREATE, &(error){""});
    txn *t = txn_write(s);
    sha256 digest = sha256_of(SPAN(""));
    body_record_put(t, &digest, &(body_record){.uses = 2});
    for (int uses = 1; uses >= 0; uses--) {
        body_release(t, &digest);
        ck_assert(body_record_get(t, &digest, &(body_record){0}) == (uses > 0));
    }
    pack_writer packs;
    pack_open(&packs, t);
    pack_append(&packs, t, SPAN("kept"));
    pack_reserve(&packs, t, 4);
    pack_fill(&packs, t, 0, SPAN("half"), 4);
    pack_close(&packs);
    ck_assert_uint_eq(txn_count(t, TABLE_PACKS), 2);
    pack_open(&packs, t);
    ck_assert_uint_eq(txn_count(t, TABLE_PACKS), 1);
    pack_close(&packs);
    txn_abort(t);
    store_close(s);
}
END_TEST

START_TEST(a_scratch_map_grows_and_forgets_nothing)
{
    scratch *map = scratch_new(temporary_folder());
    buf value = {0};
    buf_add_zeros(&value, 3 * MIB);
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < 100000; i++) {
            span key = {(const char *)&i, sizeof i}, found;
            size_t len = i == 50 ? value.len : i % 100 ? i % 90 : i / 9;
            scratch_set(map, 'a', SPAN("rewritten"), span_first(buf_span(&value), i % 50 ? 9 : i % 9000));
            require(round ? scratch_get(map, 'a', key, &found) && found.len == len
                          : scratch_add(map, 'a', key, span_first(buf_span(&value), len)),
                    "%zu", i);
        }
    }
    ck_assert(scratch_check(map, &(error){""}));
    scratch_free(map);
    buf_free(&value);
}
END_TEST

TESTS(a_writer_reads_ahead_only_while_it_is_asked_to, a_body_that_decodes_to_other_bytes_is_refused,
      a_body_stays_until_its_last_use_and_an_unclaimed_run_goes, a_scratch_map_grows_and_forgets_nothing,
      a_newer_format_is_refused_and_a_second_writer_too, bodies_of_any_size_come_back_across_commits,
      any_flipped_bit_of_a_fetch_record_is_noticed,
      the_crawls_clock_ignores_the_wall_within_one_boot_and_never_goes_back)
