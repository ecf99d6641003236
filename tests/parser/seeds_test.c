#include "base/coding.h"
#include "base/file.h"
#include "parser/seed_file.h"
#include "tests/support/support.h"

#include <unistd.h>

static void list_seed(void *out, const seed *s)
{
    buf_printf(out, "%.*s%s", SPAN_ARG(s->url), s->guessed ? "?" : "");
    buf_printf(out, s->priority ? "*%d " : " ", s->priority);
}

/* Only where, as "[f:4]". */
static void list_complaint(void *out, const char *message)
{
    buf_printf(out, "[%.*s] ", (int)strcspn(message, " ") - 1, message);
}

static void assert_seeds(span file, const char *wanted)
{
    int fd = file_temporary(temporary_folder());
    ck_assert(file_write(fd, file) && lseek(fd, 0, SEEK_SET) == 0);
    buf found = {0};
    error err;
    if (!seed_file_read(fd, "f", &(seed_listener){list_seed, list_complaint, &found}, &err))
        buf_add_text(&found, strstr(err.text, "Expected") ? "none" : "unreadable");
    assert_buf(found, wanted);
    buf_free(&found);
}

START_TEST(a_list_as_people_write_it)
{
    assert_seeds(SPAN("\xef\xbb\xbfURL\r\n\r\n# note\r\n HTTP://A.test/1 # "
                      "why\rb.test\xc2\xa0\n\"http://c.test/x,y;z\"\n3. d.test:8080 priority=7\n"
                      "ftp://e.test\nann@f.test\n1.5\nhttp://g.test/a b\nhttp://h.test/\xe9"),
                 "http://a.test/1 https://b.test/? http://c.test/x,y;z https://d.test:8080/?*7 [f:8] [f:9] "
                 "[f:10] [f:11] [f:12] ");
}
END_TEST

START_TEST(a_spreadsheet_with_any_separator)
{
    const char *wanted = "http://a.test/x,y https://b.test/? ";
    assert_seeds(SPAN("Our sites,,\n,,\nName,Website,Owner\n\"A, \n "
                      "Inc\",\"http://a.test/x,y\",a.b@c.test\n,,\nB,b.test,"),
                 wanted);
    assert_seeds(SPAN("sep=;\r\nName;URL\r\nA, Inc;http://a.test/x,y\r\nB;b.test\r\n"), wanted);
    assert_seeds(SPAN("http://a.test/x,y\t1,5\nb.test\t2,5\n"), wanted);
    assert_seeds(SPAN("1,a.test\n2,b.test\n3,oops\n"), "https://a.test/? https://b.test/? [f:3] ");
    assert_seeds(SPAN("a.test,1\nb.test,2\n"), "https://a.test/? https://b.test/? ");
    assert_seeds(SPAN("referrer,url,priority\nhttp://no.test/,http://a.test/,3\n"), "http://a.test/*3 ");
}
END_TEST

START_TEST(a_cell_that_begins_with_a_hash_is_no_comment)
{
    assert_seeds(
        SPAN("# a note, http://no.test/\n#http://no.test/,x\n#N/A,http://a.test/\n#2,http://b.test/\n"
             "#DIV/0!,http://c.test/\n4,http://d.test/\n"),
        "http://a.test/ http://b.test/ http://c.test/ http://d.test/ ");
}
END_TEST

START_TEST(a_doubt_is_told)
{
    assert_seeds(SPAN("http://a.test/@1,2\nhttp://a.test/@3,4\n"),
                 "[f] http://a.test/@1,2 http://a.test/@3,4 ");
    assert_seeds(SPAN("url,note\nhttp://c.test/,x\na.test,\"open\nb.test,x\n"), "http://c.test/ [f:3] ");
}
END_TEST

START_TEST(utf16_and_gzip_give_the_same_across_many_chunks)
{
    buf wide = {0}, packed = {0}, wanted = {0};
    buf_add_text(&wide, "\xff\xfe");
    for (int i = 0; i < 30000; i++) {
        char line[40];
        snprintf(line, sizeof line, "%d\thttp://a.test/%d\r\n", i, i);
        for (const char *c = line; *c; c++)
            buf_add(&wide, (span){(char[]){*c, 0}, 2});
        buf_printf(&wanted, "http://a.test/%d ", i);
    }
    coder *c = coder_new();
    coder_gzip(c, buf_span(&wide), &packed);
    assert_seeds(buf_span(&wide), buf_text(&wanted));
    assert_seeds(buf_span(&packed), buf_text(&wanted));
    assert_seeds(span_first(buf_span(&packed), 12), "unreadable");
    coder_free(c);
    buf_free(&wide);
    buf_free(&packed);
    buf_free(&wanted);
}
END_TEST

START_TEST(a_file_with_no_seed_is_an_error)
{
    assert_seeds(SPAN(""), "none");
    assert_seeds(SPAN("# nothing\nhello\n"), "[f:2] none");
    assert_seeds(SPAN("PK\3\4\0\0"), "unreadable");
}
END_TEST

TESTS(a_list_as_people_write_it, a_spreadsheet_with_any_separator,
      a_cell_that_begins_with_a_hash_is_no_comment, a_doubt_is_told,
      utf16_and_gzip_give_the_same_across_many_chunks, a_file_with_no_seed_is_an_error)
