#include "extract/extractor.h"
#include "extract/language.h"
#include "parser/content_types.h"
#include "tests/parser/pages.h"

static void assert_typed_part(const char *headers, part which, unsigned more, const char *html,
                              const char *expected)
{
    document doc = page_of(headers, span_of(html));
    extraction out = {0};
    extract_here(&doc, (wanted){WANT(which) | more}, &out);
    assert_buf(out.parts[which], expected);
    extraction_free(&out);
}

static void assert_part(part which, unsigned more, const char *html, const char *expected)
{
    assert_typed_part("", which, more, html, expected);
}

static void assert_cases(part which, const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_part(which, 0, cases[i][0], cases[i][1]);
}

START_TEST(text_keeps_blocks_apart_and_words_whole)
{
    assert_part(PART_TEXT, 0,
                "<title>T</title><style>x</style><h1>A</h1>b<i>c</i> \n d<br>e<pre> f\n  "
                "g</pre><table><td>1<td>2</table>",
                "A\n\nbc d\ne\n\n f\n  g\n\n1\t2");
}
END_TEST

START_TEST(markdown_has_headings_lists_tables_code_and_whole_links)
{
    assert_part(
        PART_MARKDOWN, 0,
        "<h2>A <a href='../x(1)#f'>link</a></h2><p><b> bold </b><em></em>and <code>a`b</code><img src=i.png "
        "alt=pic>",
        "## A [link](http://a.test/x%281%29#f)\n\n**bold** and `` a`b ``![pic](http://a.test/d/i.png)");
    assert_part(PART_MARKDOWN, 0,
                "<ol start=9><li>a<ul><li>b</ul><li><p>c<p>d</ol><blockquote>q<pre "
                "class=language-c>x\n```\n</pre></blockquote>",
                "9. a\n   - b\n\n10. c\n\n    d\n\n> q\n>\n> ````c\n> x\n> ```\n> ````");
    assert_part(PART_MARKDOWN, 0, "<table><tr><th>a<th>b|c<tr><td colspan=2><p>d<p>e<tr><td>f</table>",
                "| a | b\\|c |\n| --- | --- |\n| d<br>e | |\n| f | |");
}
END_TEST

START_TEST(markdown_keeps_the_meaning)
{
    static const char *const cases[][2] = {
        {"<table><tr><td rowspan=2>France<td>Paris<tr><td>Lyon</table>",
         "| France | Paris |\n| --- | --- |\n| | Lyon |"},
        {"10<sup>6</sup> on the 1<sup>st</sup>", "10^6 on the 1st"},
        {"<del>20</del><ins>10</ins>", "~~20~~10"},
        {"<ul><li>a<ul><li>b</ul>after<li>c</ul>", "- a\n  - b\n\n  after\n- c"},
        {"<b>Note:</b>text <b>x&nbsp;</b>y <i>a</i><i>b</i> <b>Note:</b> text",
         "Note:text x\xc2\xa0y *a*b **Note:** text"},
        {"<ol><li value=7>a<li>b</ol><ol reversed><li>c<li>d</ol>", "7. a\n8. b\n\n2. c\n1. d"},
        {"<code>a=</code><code>b</code> <code>c=</code><i><code>d</code></i>", "`a=b` `c=`*`d`*"},
        {"#include x", "\\#include x"}};
    assert_cases(PART_MARKDOWN, cases, COUNT_OF(cases));
    assert_part(PART_TEXT, 0, "10<sup>6</sup> <del>$20</del><ins>$10</ins>", "10^6 $20 $10");
    assert_typed_part("Content-Type: text/plain\r\n", PART_MARKDOWN, 0, "#include <x>\n",
                      "```\n#include <x>\n```");
    assert_typed_part("Content-Type: text/markdown\r\n", PART_MARKDOWN, 0, "# Title", "# Title");
    assert_typed_part("Content-Type: application/xhtml+xml\r\n", PART_TEXT, 0,
                      "<title/><script src='a'/><p>Words", "Words");
}
END_TEST

START_TEST(raised_and_lowered_text_does_not_run_on)
{
    static const char *const cases[][2] = {
        {"2<sup>n+1</sup> 2<sup><i>n</i></sup> x<sup>n</sup> x<sub>i-1</sub> 101<sub>2</sub>",
         "2^(n+1) 2^n x^n x_(i-1) 101_2"},
        {"1<sup>st</sup> 2<sup>e</sup> H<sub>2</sub>O in 1990<sup>[1]</sup> Ca<sup>2+</sup>",
         "1st 2e H2O in 1990[1] Ca^2+"},
        {"M<sup>c</sup>Donald 5<sup>ième</sup> 4<sup>th,</sup> 9<sup>am</sup> $500<sup>12</sup>",
         "McDonald 5ième 4th, 9am $500^12"},
        {"$19<sup>99</sup> <b>€</b>1,019<sup>50</sup> $5<sup>.25</sup> 19<sup>99</sup>",
         "$19.99 €1,019.50 $5.25 19^99"}};
    assert_cases(PART_TEXT, cases, COUNT_OF(cases));
    assert_part(PART_MARKDOWN, 0, "<code>2<sup>31</sup>-1</code> 2<sup>n+1</sup>", "`2^31-1` 2^(n+1)");
}
END_TEST

START_TEST(an_unclosed_link_or_heading_is_only_its_first_line)
{
    static const char *const cases[][2] = {
        {"<a href=/h>Home<h1>T</h1><p>a<pre>b\nc</pre>",
         "[Home](http://a.test/h)\n\n# T\n\na\n\n```\nb\nc\n```"},
        {"<a href=/h> <div><h1>T</h1></div><p>a", "# [T](http://a.test/h)\n\na"},
        {"<a href=/h><table><tr><th>a<th>b<tr><td>1<td>2</table>",
         "| [a](http://a.test/h) | b |\n| --- | --- |\n| 1 | 2 |"},
        {"<h1><a href=/h><b>T<p>a<ul><li>b</ul>", "# [T](http://a.test/h)\n\na\n\n- b"},
        {"<h2><span>01</span><p>T</p></h2>", "## 01 T"},
        {"<a href=/h><div><img src=/i.png></div><h1>T</h1></a>",
         "[![](http://a.test/i.png) T](http://a.test/h)"},
        {"<h2><p>T</p></h2>a", "## T\n\na"},
        {"<a href=/h><h3>A teaser</h3><p>stays whole</p></a>", "[A teaser stays whole](http://a.test/h)"}};
    assert_cases(PART_MARKDOWN, cases, COUNT_OF(cases));
}
END_TEST

START_TEST(code_keeps_its_lines)
{
    static const char *const cases[][2] = {
        {"<pre>first<div>second</div></pre>", "```\nfirst\nsecond\n```"},
        {"<pre><button>Copy</button><code>ls</code></pre>", "```\nls\n```"},
        {"<code><div>a</div><div>b</div></code>", "```\na\nb\n```"},
        {"<code>a<br>\nb</code> <code>c\nd<br></code>", "```\na\nb\n```\n\n`c d`"},
        {"<table><tr><th>a<th>b<tr><td>x<td><pre>if a: # why\n  b|c</pre></table>",
         "| a | b |\n| --- | --- |\n| x | `if a: # why`<br>`  b\\|c` |"}};
    assert_cases(PART_MARKDOWN, cases, COUNT_OF(cases));
    assert_part(PART_TEXT, 0, "<pre><button>Copy</button><code>ls</code></pre>", "ls");
}
END_TEST

START_TEST(cells_keep_their_places_and_their_lines)
{
    static const char *const cases[][2] = {
        {"<table><tr><th colspan=2>Site<tr><td>m<td><h2>T</h2><p>a</table>", "Site\n\nm\n\n## T\n\na"},
        {"<table><tr><th>a<th>b<tr><td><h3>Basic</h3><td>10<br>20<br></table>",
         "| a | b |\n| --- | --- |\n| Basic | 10<br>20 |"},
        {"<table><tr><th>a<th>b<tr><td><ul><li>c<li>d</ul><td>e</table>",
         "| a | b |\n| --- | --- |\n| c<br>d | e |"},
        {"<table><thead><tr><th>a<th>b<tfoot><tr><td>Sum<td><b>3</b><tbody><tr><td>c<td>3</table>d",
         "| a | b |\n| --- | --- |\n| c | 3 |\n| Sum | **3** |\n\nd"},
        {"<table><tr><th>a<th>b<tr><td rowspan=0>c<td>1<tr><td>2<tbody><tr><td>d<td>3</table>",
         "| a | b |\n| --- | --- |\n| c | 1 |\n| | 2 |\n| d | 3 |"}};
    assert_cases(PART_MARKDOWN, cases, COUNT_OF(cases));
}
END_TEST

START_TEST(lists_keep_their_nesting_and_their_numbers)
{
    static const char *const cases[][2] = {
        {"<ol><li>One</li><ol><li>a</li><li>b</li></ol><li>Two</li></ol>",
         "1. One\n   1. a\n   2. b\n2. Two"},
        {"<ul><li>One</li><ul><li>a</li></ul><li>Two</li></ul>", "- One\n  - a\n- Two"},
        {"<ul><li>Step<ol start=3><li>a<li>b</ol></ul>", "- Step\n\n  3. a\n  4. b"}};
    assert_cases(PART_MARKDOWN, cases, COUNT_OF(cases));
}
END_TEST

START_TEST(only_decorative_images_are_left_out)
{
    static const char *const cases[][2] = {
        {"a <img src=/i.png> b", "a ![](http://a.test/i.png) b"},
        {"a<img src=/i.png alt=''><img src=/j.png alt><img src=/pixel.gif width=1><img src=/p.gif width=1px>",
         "a"}};
    assert_cases(PART_MARKDOWN, cases, COUNT_OF(cases));
}
END_TEST

START_TEST(marks_are_escaped_wherever_they_come_from)
{
    static const char *const cases[][2] = {
        {"<h2>C #</h2><h2>C#</h2><h2>#</h2>", "## C \\#\n\n## C#\n\n## \\#"},
        {"<span>1</span>. x &amp;DoubleRightArrow;", "1\\. x \\&DoubleRightArrow;"},
        {"<a href='/?a&amp;copy;&amp;b'>c</a>", "[c](http://a.test/?a\\&copy;&b)"},
        {"<address>1 Quay<br>Hull<br></address><ul><li>a<br><li>b</ul>", "1 Quay  \nHull\n\n- a\n- b"}};
    assert_cases(PART_MARKDOWN, cases, COUNT_OF(cases));
}
END_TEST

START_TEST(markdown_cannot_grow_without_bound)
{
    buf html = {0};
    buf_printf(&html, "<base href=/%07000d>", 0);
    for (int i = 0; i < 300; i++)
        buf_add_text(&html, "<a href=?>x</a>");
    assert_part(PART_MARKDOWN, 0, buf_text(&html), "");
    buf_free(&html);
}
END_TEST

START_TEST(text_stays_text_in_markdown)
{
    assert_part(PART_MARKDOWN, 0,
                "<p># not &lt;script&gt; [a](b) *c* snake_case &amp;amp;<p>1. no<p>wow!<a href=x>y</a><a "
                "href='javascript:z()'>z</a>",
                "\\# not \\<script> \\[a\\](b) \\*c\\* snake_case \\&amp;\n\n1\\. "
                "no\n\nwow\\![y](http://a.test/d/x)z");
}
END_TEST

START_TEST(main_content_leaves_out_the_furniture_but_never_everything)
{
    assert_part(PART_TEXT, WANT_MAIN_CONTENT,
                "<header>Site</header><nav>Menu</nav><main><header><h1>Title</h1></header><p>Body</"
                "main><footer>F</footer>",
                "Title\n\nBody");
    assert_part(PART_TEXT, WANT_MAIN_CONTENT,
                "<ul><li><a href=1>One</a><li><a href=2>Two</a><li><a href=3>Three</a></ul>"
                "<div class='has-sidebar'><p>The story, which is most of the text of this page.</div>",
                "The story, which is most of the text of this page.");
    assert_part(PART_TEXT, WANT_MAIN_CONTENT,
                "<h3><button>Is it free?</button></h3><p>No.<button>Buy</button>", "Is it free?\n\nNo.");
    assert_part(PART_MARKDOWN, WANT_MAIN_CONTENT, "<nav>Only a menu</nav><main></main>", "Only a menu");
}
END_TEST

START_TEST(json_ld_that_is_valid_is_never_left_out)
{
    static const char *const cases[][2] = {
        {"<script type=application/ld+json>{\"id\":12345678901234567890,\"n\":[-1,2.5,1e999]}</script>",
         "[{\"id\":\"12345678901234567890\",\"n\":[-1,2.5,\"1e999\"]}]"},
        {"<script type=application/ld+json>{\"a\\u0000\":\"\\ud83d \\ude00 \\ud83d\\ude00 "
         "\\\\u0000\"}</script>",
         "[{\"a�\":\"� � 😀 \\\\u0000\"}]"}};
    assert_cases(PART_ITEMS, cases, COUNT_OF(cases));
}
END_TEST

START_TEST(a_language_is_not_taken_for_its_rare_twin)
{
    language_detector detector = {0};
    buf code = {0};
    language_detect(&detector,
                    SPAN("Учора ми з друзями ходили до лісу по гриби. Погода була чудова, світило сонце, і "
                         "ми довго гуляли стежками. Потім розпалили вогнище, зварили юшку та співали пісень. "
                         "Додому повернулися пізно ввечері, втомлені, але дуже задоволені цим днем."),
                    &code);
    assert_buf(code, "uk");
    buf_free(&code);
    language_detector_free(&detector);
}
END_TEST

START_TEST(formulas_keep_their_meaning_as_tex)
{
    static const char *const cases[][2] = {
        {"<math><msup><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mn>2</mn></msup><msub><mi>x</mi><mn>1</"
         "mn></msub></math>",
         "${a+b}^{2}x_{1}$"},
        {"<math><mfenced><mi>a</mi><mi>b</mi></mfenced><mfenced open={ close='' separators='; :'><mn>1</mn> "
         "<mn>2</mn><mn>3</mn><mn>4</mn></mfenced></math>",
         "$(a,b)\\{1;2:3:4$"},
        {"<math><mo>{</mo><mn>5</mn><mo>%</mo></math>", "$\\{5\\%$"},
        {"<math><mfrac linethickness=0><mi>n</mi><mi>k</mi></mfrac></math>", "${n\\atop k}$"},
        {"x <script type=math/tex>a\\% % note\n+ b</script>", "x $a\\% + b$"},
        {"\\(a % note\n+ b\\)", "\\(a + b\\)"}};
    assert_cases(PART_MARKDOWN, cases, COUNT_OF(cases));
}
END_TEST

START_TEST(a_stray_byte_does_not_change_the_encoding)
{
    const char *html = "<p>Grüße aus Köln\xa9", *text = "Grüße aus Köln\xef\xbf\xbd";
    assert_typed_part("Content-Type: text/html; charset=utf-8\r\n", PART_TEXT, 0, html, text);
    assert_typed_part("Content-Type: text/html\r\n", PART_TEXT, 0, html, text);
}
END_TEST

START_TEST(a_byline_is_that_of_the_page_itself)
{
    static const char *const cases[][3] = {
        {"<div itemprop=review itemscope><meta itemprop=datePublished content=2024-01-02><p>By <span "
         "itemprop=author>A Buyer</span>, <time>2024-01-02</time></div>",
         "", ""},
        {"<p>Updated March 9, 2024. Published March 5, 2024", "", "2024-03-05"},
        {"<p>Updated <time>March 9, 2024</time><p>Published <time>March 5, 2024</time>", "", "2024-03-05"},
        {"<p>Join us on July 4, 2030", "", ""},
        {"<p>By The Pilot on July 4, 2020", "The Pilot", "2020-07-04"},
        {"<p>2024年3月5日", "", "2024-03-05"},
        {"<p>2024년 3월 5일", "", "2024-03-05"}};
    buf html = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++, html.len = 0) {
        buf_printf(&html, "<title>Tides</title><h1>Tides</h1>%s<p>The tide comes in.", cases[i][0]);
        assert_part(PART_AUTHOR, WANT_BYLINE, buf_text(&html), cases[i][1]);
        assert_part(PART_PUBLISHED, WANT_BYLINE, buf_text(&html), cases[i][2]);
    }
    buf_free(&html);
}
END_TEST

static void add_paragraphs(char label, const char *before, const char *after, buf *out)
{
    for (int i = 0; i < 3; i++)
        buf_printf(
            out,
            "%s%c%d The tide comes in twice a day, and the boats of the harbour rise with it until the "
            "evening, when the crews go home and the quay is left to the gulls and the watchman.%s",
            before, label, i, after);
}

START_TEST(main_content_has_its_figures_and_speakers)
{
    static const char *const cases[][2] = {
        {"<figure><img src=/a.png alt=Chart><figcaption>Figure 1: traffic by year</figcaption></figure>",
         "![Chart](http://a.test/a.png)\n\nFigure 1: traffic by year"},
        {"<figure><img src=/a.png alt=Chart><figcaption>Photo credit: Agency</figcaption></figure>",
         "![Chart](http://a.test/a.png)"},
        {"<blockquote><p>We sail at dawn.<footer>The Pilot</footer></blockquote>",
         "> We sail at dawn.\n>\n> The Pilot"}};
    buf html = {0}, markdown = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++, markdown.len = 0) {
        buf_set(&html, SPAN("<article>"));
        add_paragraphs('a', "<p>", "</p>", &html);
        buf_add_text(&html, cases[i][0]);
        add_paragraphs('b', "<p>", "</p>", &html);
        add_paragraphs('a', "", "\n\n", &markdown);
        buf_add_text(&markdown, cases[i][1]);
        add_paragraphs('b', "\n\n", "", &markdown);
        assert_part(PART_MARKDOWN, WANT_MAIN_CONTENT, buf_text(&html), buf_text(&markdown));
    }
    buf_free(&html);
    buf_free(&markdown);
}
END_TEST

START_TEST(facts_need_no_tree)
{
    document doc = page_of(
        "Content-Language: sv\r\nX-Robots-Tag: noai\r\n",
        SPAN("<svg><title>no</title></svg><title> A\n&amp; B </title><meta name=Description content='D'>"
             "<link rel=canonical href=/c><meta name=tiptoe content=NOARCHIVE><script "
             "type=application/ld+json>{}</script>"));
    facts found = {0};
    document_facts(&doc, &found);
    assert_buf(found.title, "A & B");
    assert_buf(found.description, "D");
    assert_buf(found.language, "sv");
    assert_buf(found.canonical, "http://a.test/c");
    assert_buf(found.directives, "noai,noarchive,");
    assert_buf(found.json_ld, "\2{}");
    facts_free(&found);
}
END_TEST

TESTS(text_keeps_blocks_apart_and_words_whole, markdown_has_headings_lists_tables_code_and_whole_links,
      markdown_keeps_the_meaning, raised_and_lowered_text_does_not_run_on,
      an_unclosed_link_or_heading_is_only_its_first_line, code_keeps_its_lines,
      cells_keep_their_places_and_their_lines, lists_keep_their_nesting_and_their_numbers,
      only_decorative_images_are_left_out, marks_are_escaped_wherever_they_come_from,
      markdown_cannot_grow_without_bound, text_stays_text_in_markdown,
      main_content_leaves_out_the_furniture_but_never_everything, json_ld_that_is_valid_is_never_left_out,
      a_language_is_not_taken_for_its_rare_twin, formulas_keep_their_meaning_as_tex,
      a_stray_byte_does_not_change_the_encoding, a_byline_is_that_of_the_page_itself,
      main_content_has_its_figures_and_speakers, facts_need_no_tree)
