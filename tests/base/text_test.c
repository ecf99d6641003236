#include "base/address.h"
#include "base/charset.h"
#include "base/headers.h"
#include "base/log.h"
#include "base/option.h"
#include "tests/support/support.h"

START_TEST(control_characters_never_reach_a_terminal)
{
    buf out = {0};
    terminal_escape(&out, SPAN("a\033[2J\r\n\x7f\xc2\x9b\xff é \xe2\x80\xae"));
    assert_buf(out, "a\\x1b[2J\\x0d\\x0a\\x7f\\xc2\\x9b\\xff é \\xe2\\x80\\xae");
    out.len = 0;
    terminal_escape_lines(&out, SPAN("a\tb\r\nc\rd\n"));
    assert_buf(out, "a\tb\nc\\x0dd\n");
    buf_free(&out);
}
END_TEST

START_TEST(labels_decode_as_browsers_decode_them)
{
    static const char *const cases[][3] = {{"latin1", "\x80\x81\xe9", "€\xc2\x81é"},
                                           {"Shift_JIS", "\x93\xfa\\", "日\\"},
                                           {"gb2312", "\xd6\xd0\xe9\x46", "中镕"},
                                           {"euc-kr", "\x8c\x63", "똠"},
                                           {"big5", "\xa4\xa4", "中"},
                                           {"koi8-r", "\xd6", "ж"},
                                           {"iso-8859-16", "\xba", "ș"},
                                           {"utf8", "a\xff", "a\xef\xbf\xbd"},
                                           {"iso-2022-jp", "\033$BF|\033(B", "日"},
                                           {"euc-jp", "\xc6\xfc\xff", "日\xef\xbf\xbd"}};
    buf out = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++, out.len = 0) {
        charset_decode(charset_by_label(span_of(cases[i][0])), span_of(cases[i][1]), &out);
        assert_buf(out, cases[i][2]);
    }
    ck_assert_ptr_null(charset_by_label(SPAN("utf-7")));
    buf_free(&out);
}
END_TEST

START_TEST(every_encoding_gives_valid_utf8_for_any_bytes)
{
    span labels = SPAN(
        "utf-8 utf-16le utf-16be ibm866 l2 l3 l4 cyrillic arabic greek hebrew logical l6 iso-8859-13 "
        "iso-8859-14 l9 "
        "iso-8859-16 koi8-r koi8-u mac tis-620 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 "
        "cp1258 "
        "x-mac-cyrillic gbk gb18030 big5 euc-jp iso-2022-jp sjis euc-kr iso-2022-kr iso-2022-cn hz-gb-2312");
    buf noise = {0}, out = {0};
    while (noise.len < 5000)
        buf_add_char(&noise, (char)chance(256));
    for (span label; (label = span_word(&labels)).len; out.len = 0) {
        charset_decode(charset_by_label(label), buf_span(&noise), &out);
        require(out.len > 1000 && is_utf8(buf_span(&out)), "%.*s", SPAN_ARG(label));
    }
    buf_free(&noise);
    buf_free(&out);
}
END_TEST

START_TEST(only_addresses_of_the_internet_are_public)
{
    span private = SPAN("127.0.0.1 10.1.2.3 172.31.0.1 192.168.0.1 169.254.169.254 100.64.0.1 0.0.0.0 "
                        "224.0.0.1 255.255.255.255 198.18.0.1 "
                        ":: ::1 fe80::1 fc00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::7f00:1 2002:c0a8:101:: "
                        "2001:db8::1 2001::1 ::10.0.0.1");
    span public = SPAN("8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::808:808");
    ip_address address;
    for (span text; (text = span_word(&private)).len;)
        require(address_parse(text, &address) && !address_is_public(&address), "%.*s", SPAN_ARG(text));
    for (span text; (text = span_word(&public)).len;)
        require(address_parse(text, &address) && address_is_public(&address), "%.*s", SPAN_ARG(text));
}
END_TEST

START_TEST(times_and_durations_are_read)
{
    usec time;
    ck_assert(parse_rfc3339(SPAN("2026-03-01T13:00:00.25+01:00"), &time));
    auto formatted = format_rfc3339(time);
    ck_assert_str_eq(formatted.text, "2026-03-01T12:00:00Z");
    ck_assert_int_eq(time % SECOND, 250 * MILLISECOND);
    ck_assert(parse_rfc3339(SPAN("2026-03-01"), &time) && !parse_rfc3339(SPAN("2026-03-01 soon"), &time));
    ck_assert(parse_duration(SPAN("0.1"), &time) && time == 100 * MILLISECOND);
    ck_assert(parse_duration(SPAN("2h"), &time) && time == 2 * HOUR);
    ck_assert(!parse_duration(SPAN("-1"), &time) && !parse_duration(SPAN("nan"), &time) &&
              !parse_duration(SPAN("1,5"), &time));
}
END_TEST

START_TEST(headers_are_found_in_any_case)
{
    span block = SPAN("HTTP/1.1 200 OK: yes\r\nContent-Type-X: no\r\ncontent-TYPE: Text/HTML; "
                      "Charset=\"utf-8\"\r\nA: 1\r\na: 2\r\n");
    buf joined = {0};
    assert_span(media_type_of(headers_get(block, "content-type")), "Text/HTML");
    assert_span(header_parameter(headers_get(block, "content-type"), "charset"), "utf-8");
    headers_join(block, "a", &joined);
    assert_buf(joined, "1, 2");
    ck_assert(media_type_is_among(SPAN("image/svg+xml"), "text,xml") &&
              media_type_is_among(SPAN("image/png"), "image/*"));
    ck_assert(!media_type_is_among(SPAN("application/zip"), "text,xml,json,pdf"));
    buf_free(&joined);
}
END_TEST

TESTS(control_characters_never_reach_a_terminal, labels_decode_as_browsers_decode_them,
      every_encoding_gives_valid_utf8_for_any_bytes, only_addresses_of_the_internet_are_public,
      times_and_durations_are_read, headers_are_found_in_any_case)
