/* gumbo is the builder's oracle. */
#include "extract/builder.h"
#include "extract/repair.h"
#include "tests/extract/manuals.h"
#include "tests/extract/trees.h"
#include "tests/parser/bad_html.h"
#include "tests/support/support.h"

static bool does_not_differ(span html)
{
    return compare_with_gumbo(html) != TREES_DIFFER;
}

START_TEST(the_builder_agrees_with_gumbo_on_real_manuals)
{
    check_manuals(does_not_differ);
}
END_TEST

START_TEST(the_builder_implies_and_closes_elements_by_itself)
{
    static const char *const pages[] = {
        "<p>a<p>b<ul><li>c<li>d</ul><dl><dt>e<dd>f</dl>",
        "<table><td>a<td>b<tr><th>c</table>d",
        "<title>a &amp; b</title>c<script>1<2</script></p></br>",
        "<p><b>a<p>b</b>c",
        "<select><option>a<option>b</select><svg><path/><title>c</title></svg>d",
        "<a href=1>a<a href=2>b</a><h1>c<h2>d"};
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        require(compare_with_gumbo(span_of(pages[i])) == TREES_AGREE, "%s", pages[i]);
    ck_assert(compare_with_gumbo(SPAN("<table>a<td>b</table>")) == LEFT_TO_GUMBO);
    ck_assert(compare_with_gumbo(SPAN("<b>a<p>b</b>c")) == LEFT_TO_GUMBO);
}
END_TEST

START_TEST(the_tree_of_any_bad_page_is_sound)
{
    buf html = {0};
    for (int i = 0; i < 20000; i++, html.len = 0) {
        tree t = {0};
        make_bad_html(&html, chance);
        tree_build(buf_span(&html), i % 8 == 0, &t);
        require(tree_is_sound(&t), "%s", buf_text(&html));
        tree_free(&t);
    }
    buf_free(&html);
}
END_TEST

TESTS(the_builder_agrees_with_gumbo_on_real_manuals, the_builder_implies_and_closes_elements_by_itself,
      the_tree_of_any_bad_page_is_sound)
