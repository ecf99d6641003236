#include "settings/values.h"
#include "tests/support/support.h"

static settings *settings_of(const char *text, error *err)
{
    json_t *given = json_of(text);
    settings *s = settings_new(given, err);
    json_decref(given);
    return s;
}

START_TEST(a_wrong_value_is_named)
{
    static const char *const cases[][2] = {{"{'delay':'fast'}", "--delay needs a time"},
                                           {"{'scope':'site'}", "host|domain|prefix|any"},
                                           {"{'exclude':['*.pdf']}", "write .*"},
                                           {"{'user-agent':'Mozilla/5.0'}", "--robots-token"},
                                           {"{'user-agent':'a\\r\\nX: y'}", "line break"},
                                           {"{'ignore-robots':['*']}", "no wildcard"},
                                           {"{'accept-bad-certs':'yes','bearer':'x'}", "credentials"},
                                           {"{'refresh':'2h..1h'}", "--refresh"},
                                           {"{'memory':'1M'}", "at least"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        error err;
        require(!settings_of(cases[i][0], &err) && strstr(err.text, cases[i][1]), "%s", cases[i][0]);
    }
}
END_TEST

START_TEST(the_nearest_section_has_the_last_word)
{
    settings *s = settings_of("{'delay':'2','hosts':{'*.a.test':{'delay':'5','blocked':'yes'},'x.a.test':{'"
                              "delay':'9','blocked':'no'}}}",
                              &(error){""});
    ck_assert_int_eq(s->address_delay, 200 * MILLISECOND);
    ck_assert_int_eq(settings_for_host(s, SPAN("b.test")).delay, 2 * SECOND);
    ck_assert_int_eq(settings_for_host(s, SPAN("y.a.test")).delay, 5 * SECOND);
    ck_assert_int_eq(settings_for_host(s, SPAN("x.a.test")).delay, 9 * SECOND);
    ck_assert_str_eq(settings_block_of(s, SPAN("a.test"), SPAN("")), "*.a.test");
    ck_assert_ptr_null(settings_block_of(s, SPAN("x.a.test"), SPAN("")));
    settings_free(s);
}
END_TEST

START_TEST(secrets_are_not_stored_and_their_absence_is_noticed)
{
    error err;
    json_t *given = json_of("{'bearer':'SECRET','proxy':'http://u:SECRET@p:1','delay':'2'}"),
           *sites = json_of("{'a.test':true}"), *later = json_object();
    ck_assert(settings_place_credentials(given, NULL, sites, &err));
    json_t *merged = settings_merge(NULL, given), *stored = settings_to_store(merged);
    buf text = {0};
    json_write(stored, &text);
    ck_assert_ptr_null(strstr(buf_text(&text), "SECRET"));
    ck_assert(!settings_place_credentials(later, stored, NULL, &err) && strstr(err.text, "--proxy"));
    json_put_text(later, "proxy", "http://u:SECRET@p:1");
    ck_assert(!settings_place_credentials(later, stored, NULL, &err) && strstr(err.text, "a.test"));
    json_put_text(later, "bearer", "SECRET");
    ck_assert(settings_place_credentials(later, stored, NULL, &err));
    json_t *all[] = {given, sites, later, merged, stored};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        json_decref(all[i]);
    buf_free(&text);
}
END_TEST

TESTS(a_wrong_value_is_named, the_nearest_section_has_the_last_word,
      secrets_are_not_stored_and_their_absence_is_noticed)
