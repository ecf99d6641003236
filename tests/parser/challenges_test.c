#include "parser/challenges.h"
#include "tests/parser/pages.h"

START_TEST(a_sign_is_found_wherever_it_stands)
{
    static const char *const cases[][2] = {{"wsidchk", "Imunify360"},
                                           {"_cf_chl_opt", "Cloudflare"},
                                           {"window.window.KPSDK /ips.js", "Kasada"},
                                           {"wsidch", "none"}};
    buf html = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (int padding = 0; padding < 8; padding++, html.len = 0) {
            buf_printf(&html, "<script>%*s%s", padding, "", cases[i][0]);
            document doc = page_of("", buf_span(&html));
            const char *name = challenge_in_page(&doc);
            ck_assert_str_eq(name ? name : "none", cases[i][1]);
        }
    buf_free(&html);
}
END_TEST

TESTS(a_sign_is_found_wherever_it_stands)
