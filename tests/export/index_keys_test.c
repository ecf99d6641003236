#include "export/index_keys.h"
#include "tests/support/support.h"

START_TEST(keys_are_spelt_as_pywb_looks_them_up)
{
    static const char *const rows[][2] = {
        {"http://www.example.com/", "com,example)/"},
        {"https://www2.example.com:8443/A/", "com,example:8443)/a"},
        {"http://wwwx.example.com//a//b/?", "com,example,wwwx)/a/b"},
        {"http://example.com/%7eme/%257E%20%C3%A9", "com,example)/~me/~%20%c3%a9"},
        {"http://example.com/?b=1&a-z=0&a=2&a=1&B", "com,example)/?a=1&a=2&a-z=0&b&b=1"},
        {"http://example.com/?PHPSESSID=0123456789abcdef0123456789abcdef&a=%41", "com,example)/?a=a"},
        {"http://example.com/#/route", "com,example)/"},
        {"http://127.0.0.1:81/ask?v=1#post-1", "1,0,0,127:81)/ask?__wb_method=post&q=a+b&v=1"},
    };
    buf key = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++, key.len = 0) {
        url u;
        ck_assert(url_view(span_of(rows[i][0]), &u));
        index_add_key(&u, SPAN("q=a+b"), &key);
        assert_buf(key, rows[i][1]);
    }
    buf_free(&key);
}
END_TEST

TESTS(keys_are_spelt_as_pywb_looks_them_up)
