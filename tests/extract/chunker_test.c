#include "extract/chunker.h"
#include "tests/support/support.h"

static void add_chunk(void *out, const chunk *c)
{
    for (size_t i = 0; i < HEADING_LEVELS; i++)
        buf_printf(out, "%.*s%s", SPAN_ARG(c->headings[i]), c->headings[i].len ? "/" : "");
    buf_printf(out, "{%.*s}", SPAN_ARG(c->text));
}

START_TEST(markdown_is_cut_at_headings_then_blocks_then_sentences)
{
    static const char *const cases[][2] = {
        {"# A\n\n## B\n\none\n\ntwo\n\n## C\n\n## D\n\nthree",
         "A/B/{## B\n\none\n\ntwo}A/C/{## C}A/D/{## D\n\nthree}"},
        {"The first one is here. See [a](http://a.test/?b) now. End.",
         "{The first one is here.}{See [a](http://a.test/?b) now. End.}"},
        {"潮は一日に二度満ちて、港の船はそれとともに上がる。夕方になると潮は引いて、船はまた静かに下がる。",
         "{潮は一日に二度満ちて、港の船はそれとともに上がる。}{"
         "夕方になると潮は引いて、船はまた静かに下がる。}"},
        {"Do read the note by [Dr. No](http://a.test/) now.",
         "{Do read the note by}{[Dr. No](http://a.test/) now.}"},
        {"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa[b c](http://a.test/)",
         "{aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}{[b c](http://a.test/)}"},
        {"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaที่", "{aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}{ที่}"},
        {"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa👩\u200d🚀",
         "{aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}{👩\u200d🚀}"},
        {"Some words come before it.\n\n```sh\n# no heading\n\nrun\n```",
         "{Some words come before it.}{```sh\n# no heading\n\nrun\n```}"},
        {"```c\nfirst_of_the_lines();\nsecond_of_the_lines();\n```",
         "{```c\nfirst_of_the_lines();\n```}{```c\nsecond_of_the_lines();\n```}"},
        {"```\n> ```\n# no\n```\n# A\n\nb", "{```\n> ```\n# no\n```}A/{# A\n\nb}"},
        {"| h |\n| --- |\n| the first row |\n| the second row |",
         "{| h |\n| --- |\n| the first row |}{| h |\n| --- |\n| the second row |}"},
        {"| a | b |\n|---|---|\n| x | One is here. Two is here. |",
         "{| a | b |\n|---|---|\n| x | One is}{| a | b |\n|---|---|\n| | here.}{| a | b |\n|---|---|\n| | "
         "Two is here. |}"}};
    buf out = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++, out.len = 0) {
        markdown_cut(span_of(cases[i][0]), SPAN(""), &(chunk_sink){40, add_chunk, &out});
        assert_buf(out, cases[i][1]);
    }
    buf_free(&out);
}
END_TEST

typedef struct {
    size_t size, words;
} tally;

static void count_words(void *context, const chunk *c)
{
    tally *t = context;
    require(c->text.len && c->text.len <= t->size, "%.*s", SPAN_ARG(c->text));
    for (size_t i = 0; i < c->text.len; i++)
        t->words += c->text.ptr[i] == 'w';
}

START_TEST(chunks_keep_to_their_size_and_have_each_word_once)
{
    static const char *const pieces[] = {
        "w",     "w ",          "w. W",    "\nw",
        "\n\nw", "\n\n# H\n\n", "\n```\n", "\n\n| h |\n| --- |\n| w |\n",
        "\n- w", "[w. W",       "](w)",    "wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww"};
    buf text = {0};
    for (int round = 0; round < 3000; round++, text.len = 0) {
        tally wanted = {SIZE_MAX}, got = {20 + chance(60)};
        for (uint64_t n = 1 + chance(40); n--;)
            buf_add_text(&text, pieces[chance(COUNT_OF(pieces))]);
        count_words(&wanted, &(chunk){buf_span(&text)});
        markdown_cut(buf_span(&text), SPAN(""), &(chunk_sink){got.size, count_words, &got});
        require(got.words == wanted.words, "%s", buf_text(&text));
    }
    buf_free(&text);
}
END_TEST

TESTS(markdown_is_cut_at_headings_then_blocks_then_sentences,
      chunks_keep_to_their_size_and_have_each_word_once)
