/* gumbo is the scanner's oracle. */
#include "base/digest.h"
#include "extract/repair.h"
#include "parser/references.h"
#include "tests/extract/manuals.h"
#include "tests/parser/bad_html.h"
#include "tests/support/support.h"

/* A set, since gumbo repeats an <a> that a block has split, and moves what is misplaced in a table. */
static void add_href(json_t *set, span href)
{
    if (href.ptr)
        json_object_setn_new_nocheck(set, href.ptr, href.len, json_true());
}

static bool agrees_with_gumbo(span html)
{
    json_t *ours = json_object(), *theirs = json_object();
    buf value = {0};
    tag_scanner scanner;
    tags_start(&scanner, html, SCAN_FASTEST);
    for (tag t; tags_next(&scanner, &t); value.len = 0) {
        span raw = t.kind == TAG_A || t.kind == TAG_AREA || t.kind == TAG_LINK ? tag_attribute(&t, "href")
                                                                               : (span){0};
        references_decode(raw, true, &value);
        add_href(ours, raw.ptr ? buf_span(&value) : raw);
    }
    tree oracle = {0};
    tree_build_with_gumbo(html, false, 1024 * MIB, &oracle);
    for (walk w = walk_from(tree_node(&oracle, 0)); walk_next(&w);)
        if (node_tag(w.at) == GUMBO_TAG_A || node_tag(w.at) == GUMBO_TAG_AREA ||
            node_tag(w.at) == GUMBO_TAG_LINK)
            add_href(theirs, node_value(w.at, "href", &value));
    bool agrees = json_equal(ours, theirs) && paths_agree(html);
    tree_free(&oracle);
    json_decref(ours);
    json_decref(theirs);
    buf_free(&value);
    return agrees;
}

START_TEST(the_scanner_agrees_with_gumbo_on_bad_html)
{
    buf html = {0};
    for (int i = 0; i < 30000; i++, html.len = 0) {
        make_bad_html(&html, chance);
        require(agrees_with_gumbo(buf_span(&html)), "%s", buf_text(&html));
    }
    buf_free(&html);
}
END_TEST

START_TEST(the_scanner_agrees_with_gumbo_within_svg)
{
    static const char *const pages[] = {
        "<svg><title><a href=1></a></title><style><a href=2></a></style></svg><style><a href=no></style>",
        "<svg><![CDATA[><a href=no>]]></svg><![CDATA[><a href=1>]]>",
        "<svg><foreignObject><script><a href=no></script></foreignObject><script/><a href=1></a></svg>",
        "<svg/><script><a href=no></script><div><svg></div><title><a href=no></title>",
        "<svg><p><xmp><a href=no>",
        "<math><mi><textarea><a href=no></textarea></mi><textarea><a href=1>"};
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        require(agrees_with_gumbo(span_of(pages[i])), "%s", pages[i]);
}
END_TEST

START_TEST(the_scanner_agrees_with_gumbo_on_real_manuals)
{
    check_manuals(agrees_with_gumbo);
}
END_TEST

TESTS(the_scanner_agrees_with_gumbo_on_bad_html, the_scanner_agrees_with_gumbo_within_svg,
      the_scanner_agrees_with_gumbo_on_real_manuals)
