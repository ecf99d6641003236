#include "dedup/bloom.h"
#include "dedup/keys.h"
#include "dedup/recent.h"
#include "tests/support/support.h"

static url_key key_of(const char *text)
{
    url u;
    require(url_view(span_of(text), &u), "%s", text);
    return url_key_of(&u);
}

static bool is_same(const char *a, const char *b)
{
    url_key key = key_of(b);
    return url_has_key(span_of(a), &key);
}

START_TEST(tracking_and_sessions_make_no_new_url)
{
    ck_assert(is_same("http://a/p?utm_source=x&id=1&gclid=2&FBCLID=3", "http://a/p?id=1") &&
              is_same("http://a/p?utm_x=1", "http://a/p"));
    ck_assert(is_same("http://a/p;jsessionid=AB/q?PHPSESSID=1", "http://a/p/q") &&
              is_same("http://a/(S(abc))/p", "http://a/p"));
    ck_assert(is_same("http://a/?sid=0123456789abcdef0123", "http://a/") &&
              is_same("http://a/%c3%a9", "http://a/%C3%A9"));
    ck_assert(!is_same("http://a/?sid=17", "http://a/") &&
              !is_same("http://a/?session=opening-keynote-2026", "http://a/"));
    ck_assert(!is_same("http://a/?a=1&b=2", "http://a/?b=2&a=1") && !is_same("http://a/p", "https://a/p"));
    ck_assert(host_id_of(SPAN("www.a.test")) == host_id_of(SPAN("a.test")));
}
END_TEST

static url_key numbered_key(int number)
{
    char text[40];
    snprintf(text, sizeof text, "http://a/%d", number);
    return key_of(text);
}

START_TEST(the_filter_never_forgets_and_seldom_errs)
{
    enum { KEYS = 50000 };
    bloom *b = bloom_new(KEYS, MIB);
    int wrong = 0;
    for (int i = 0; i < KEYS; i++) {
        url_key key = numbered_key(i);
        bloom_add(b, &key);
    }
    for (int i = 0; i < 2 * KEYS; i++) {
        url_key key = numbered_key(i);
        require(i >= KEYS || bloom_may_hold(b, &key), "it forgot %d", i);
        wrong += i >= KEYS && bloom_may_hold(b, &key);
    }
    ck_assert_int_lt(wrong, KEYS / 50);
    bloom_free(b);
}
END_TEST

START_TEST(a_link_is_passed_on_again_if_it_may_be_judged_otherwise)
{
    recent *r = recent_new(4 * KIB);
    ck_assert(!recent_check(r, SPAN("u"), 0, 3) && recent_check(r, SPAN("u"), 0, 3) &&
              recent_check(r, SPAN("u"), 0, 4));
    ck_assert(!recent_check(r, SPAN("u"), 0, 2) && !recent_check(r, SPAN("u"), 1, 3) &&
              !recent_check(r, SPAN("v"), 0, 3));
    recent_free(r);
}
END_TEST

TESTS(tracking_and_sessions_make_no_new_url, the_filter_never_forgets_and_seldom_errs,
      a_link_is_passed_on_again_if_it_may_be_judged_otherwise)
