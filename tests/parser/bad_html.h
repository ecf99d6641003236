/* tests/parser/bad_html.h: seeded, badly formed HTML. It needs only the scanner, so that a cross build can
 * use it. */
#pragma once

#include "parser/tags.h"

/* `pick` gives a number below its argument. Every link has a number of its own. */
static inline void make_bad_html(buf *out, uint64_t (*pick)(uint64_t))
{
    static const char *const pieces[] = {
        "<",           ">",
        "</",          "/>",
        "=",           "\"",
        "'",           " ",
        "\n",          "x",
        "&",           "&amp",
        "-",           "--",
        "<!--",        "-->",
        "--!>",        "<!",
        "<?",          "<![CDATA[",
        "]]>",         "<p>",
        "</p>",        "<div class=\"a>b\">",
        "</div>",      "<b title='",
        "<i a=b=\"c>", "</a>",
        "<span ",      "</span x='>'>",
        "<br/>",       "<a =\">\" ",
        "<script>",    "</script>",
        "<script ",    "</SCRIPT ",
        "<style>",     "</style>",
        "<title>",     "</title>",
        "<textarea>",  "</textarea>",
        "<xmp>",       "</xmp>",
        "<iframe>",    "</iframe>",
        "<noscript>",  "</noscript>",
        "<noembed>",   "</noembed>",
        "<table>",     "<td>",
        "</table>",    "some text that is long enough to cross a vector's width, and then some more of it"};
    static const char *const links[] = {
        "<a href=/%d>",           "<A HREF=\"/%d\">", "<a\thref = '/%d' href=/no>",
        "<a x=\">\"href=\"/%d\"", "<area/href=/%d >", "<a href=\"/%d&amp;&copy=&lt\">"};
    for (uint64_t n = pick(60); n; n--) {
        if (pick(4))
            buf_add_text(out, pieces[pick(COUNT_OF(pieces))]);
        else
            buf_printf(out, links[pick(COUNT_OF(links))], (int)n);
    }
}

/* Whether the vector paths find just what the plain one does. */
static inline bool paths_agree(span html)
{
    for (int mode = 0; mode < 4; mode++) {
        tag_scanner plain, vector;
        tags_start(&plain, html, SCAN_PLAIN);
        tags_start(&vector, html, mode & 1 ? SCAN_BASELINE : SCAN_FASTEST);
        plain.every_tag = vector.every_tag = mode & 2;
        tag a, b;
        for (bool more = true; more;) {
            more = tags_next(&plain, &a);
            if (more != tags_next(&vector, &b) ||
                (more && (a.name.ptr != b.name.ptr || a.attributes.len != b.attributes.len ||
                          a.content.len != b.content.len)))
                return false;
        }
    }
    return true;
}
