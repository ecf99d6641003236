#include "notify/template.h"
#include "tests/support/support.h"

START_TEST(a_value_is_escaped_for_its_place_and_is_no_template)
{
    json_t *values = json_of("{'title':'a\\'b\\n<{{url}}>&','url':'u','status':200}");
    static const struct {
        escaper *escape;
        const char *wanted;
    } cases[] = {{escape_json, "{a\\\"b\\n<{{url}}>&}200"},
                 {escape_markup, "{a&quot;b\n&lt;{{url}}&gt;&amp;}200"},
                 {escape_form, "{a%22b%0A%3C%7B%7Burl%7D%7D%3E%26}200"}};
    buf out = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++, out.len = 0) {
        template_fill("{{{title}}}{{ status }}", values, cases[i].escape, &out);
        assert_buf(out, cases[i].wanted);
    }
    ck_assert(!template_check("{{titel}}", ALERT_NAMES, &(error){""}));
    buf_free(&out);
    json_decref(values);
}
END_TEST

TESTS(a_value_is_escaped_for_its_place_and_is_no_template)
