#include "extract/extractor.h"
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
                "| a | b\\|c |\n| --- | --- |\n| d e | |\n| f | |");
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
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_part(PART_MARKDOWN, 0, cases[i][0], cases[i][1]);
    assert_part(PART_TEXT, 0, "10<sup>6</sup> <del>$20</del><ins>$10</ins>", "10^6 $20 $10");
    assert_typed_part("Content-Type: text/plain\r\n", PART_MARKDOWN, 0, "#include <x>\n",
                      "```\n#include <x>\n```");
    assert_typed_part("Content-Type: text/markdown\r\n", PART_MARKDOWN, 0, "# Title", "# Title");
    assert_typed_part("Content-Type: application/xhtml+xml\r\n", PART_TEXT, 0,
                      "<title/><script src='a'/><p>Words", "Words");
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
      markdown_keeps_the_meaning, markdown_cannot_grow_without_bound, text_stays_text_in_markdown,
      main_content_leaves_out_the_furniture_but_never_everything, facts_need_no_tree)
