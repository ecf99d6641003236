#include "base/coding.h"
#include "parser/content_types.h"
#include "tests/parser/pages.h"

static void assert_links(document doc, bool assets, const char *wanted)
{
    buf found = {0};
    links_find(&doc, &(link_sink){.found = list_link, .context = &found, .wants_assets = assets});
    assert_buf(found, wanted);
    buf_free(&found);
}

START_TEST(every_kind_of_link_is_found)
{
    assert_links(
        page_of(
            "Link: </h1>; title=\"a, <b>\"; rel=\"next\", </s>; rel=stylesheet\r\nRefresh: 5; url=/h2\r\n",
            SPAN("<a href=1><area href=2 rel='x NOFOLLOW'><frame src=3><iframe src=4><a "
                 "href=no></iframe><link rel=canonical href=5>"
                 "<link rel=alternate type=application/pdf href=no><link rel='alternate stylesheet' "
                 "href=no><img src=no>"
                 "<meta http-equiv=refresh content=\"0;URL='6'\"><svg><style><a "
                 "href=7></a></style><title/></svg><base href=/b/>")),
        false, "/b/1 !/b/2 /b/3 /b/4 /b/5 /b/6 /b/7 /h1 /h2 ");
    assert_links(page_of("Content-Type: application/xhtml+xml\r\n", SPAN("<script src='s'/><a href='1'/>")),
                 false, "/d/1 ");
}
END_TEST

START_TEST(nofollow_holds_for_whom_it_addresses)
{
    assert_links(page_of("X-Robots-Tag: otherbot: nofollow\r\nX-Robots-Tag: max-image-preview: none\r\n",
                         SPAN("<a href=1>")),
                 false, "/d/1 ");
    assert_links(page_of("X-Robots-Tag: tiptoe: noindex, nofollow\r\n", SPAN("<a href=1>")), false, "!/d/1 ");
    assert_links(page_of("", SPAN("<a href=1><img src=i><meta name=robots content=none>")), true,
                 "!/d/1 +/d/i ");
}
END_TEST

START_TEST(a_query_is_in_the_pages_encoding_and_a_path_in_utf8)
{
    assert_links(page_of("", SPAN("<a href='\xe6?\xe6'><meta charset=windows-1251>")), false,
                 "/d/%D0%B6?%E6 ");
    assert_links(page_of("", SPAN("<a href='é?é'>")), false, "/d/%C3%A9?%C3%A9 ");
    assert_links(page_of("", SPAN("<a href='\xe9?&eacute;'>")), false, "/d/%C3%A9?%E9 ");
    assert_links(page_of("", SPAN("\xff\xfe<\0a\0 \0h\0r\0e\0f\0=\0?\0\xe9\0>\0")), false, "/d/page?%C3%A9 ");
}
END_TEST

START_TEST(assets_are_found_in_pages_and_styles)
{
    assert_links(page_of("", SPAN("<img src=1 srcset='2 1x, 3,x 2x,4'><link rel=stylesheet href=5><p "
                                  "style='background:url(&quot;6&quot;)'>"
                                  "<style>@import '7'; /* url(no) */ a{content:'no';b:URL( 8\\29 "
                                  ");c:image-set('9' 1x, '10' 2x)}</style>"
                                  "<script src=11></script><img src='data:,x'>")),
                 true, "+/d/1 +/d/2 +/d/3,x +/d/4 +/d/5 +/d/6 +/d/7 +/d/8) +/d/9 +/d/10 +/d/11 ");
    assert_links(page_of("", SPAN("<style>@namespace svg url(http://no.test/); a{b:url(1)}</style>"
                                  "<svg><style><![CDATA[a{b:url(2)}]]></style><a xlink:href=3></a></svg>")),
                 true, "+/d/1 +/d/2 /d/3 ");
}
END_TEST

static document sitemap_of(span body)
{
    document doc = page_of("Content-Type: text/html\r\n", body);
    doc.is_sitemap = true;
    return doc;
}

START_TEST(sitemaps_and_feeds_are_known_by_their_content)
{
    span index = SPAN(
        "\n<?xml version='1.0'?><sitemapindex><sitemap><loc>/1?a&b=&amp;</loc></sitemap></sitemapindex>");
    coder *c = coder_new();
    buf once = {0}, twice = {0};
    coder_gzip(c, index, &once);
    coder_gzip(c, buf_span(&once), &twice);
    assert_links(sitemap_of(buf_span(&twice)), false, "^/1?a&b=& ");
    assert_links(sitemap_of(SPAN("<urlset><url><image:image><image:loc>/no</image:loc></image:image><loc>/1</"
                                 "loc></url><url><loc>/2")),
                 false, "/1 ");
    assert_links(sitemap_of(SPAN("http://a.test/1\r\n\r\nnot a URL\r\n")), false, "/1 ");
    assert_links(page_of("Content-Type: application/rss+xml\r\n",
                         SPAN("<rss><channel><link>/no</link><item><link>/1</link></item></channel></rss>")),
                 false, "/1 ");
    assert_links(page_of("Content-Type: text/xml\r\n",
                         SPAN("<feed><entry><link rel='edit' href='/no'/><link href='/1'/></entry></feed>")),
                 false, "/1 ");
    buf_free(&once);
    buf_free(&twice);
    coder_free(c);
}
END_TEST

START_TEST(no_entity_is_ever_expanded)
{
    assert_links(
        sitemap_of(SPAN("<!DOCTYPE urlset [<!ENTITY f SYSTEM 'file:///etc/hostname'><!ENTITY a 'aaaa'>]>"
                        "<urlset><url><loc>/&f;&a;</loc></url></urlset>")),
        false, "/&f;&a; ");
}
END_TEST

static uint64_t text_hash(const char *html)
{
    document doc = page_of("", span_of(html));
    return document_text_hash(&doc);
}

START_TEST(a_change_of_markup_is_no_change_of_text)
{
    uint64_t hash = text_hash("<title>T</title><p>Fish &amp; chips</p><script>1</script>");
    ck_assert(hash == text_hash("<title>T</title>\n<div data-token=9>Fish <!-- 2 -->& "
                                "<b>chips</b></div><style>a{}</style><script>2</script>"));
    ck_assert(hash != text_hash("<title>T</title><p>Fish &amp; chaps</p>") &&
              hash != text_hash("<title>U</title><p>Fish &amp; chips</p>"));
}
END_TEST

START_TEST(modules_lazy_images_and_nested_documents_are_found)
{
    assert_links(
        page_of("",
                SPAN("<script type=module>import{a}from'./1';import\"/2\";export*from\"../3\";import('./4');"
                     "import x from 'react';// import './no'\n s=\"import './no'\";r=/[/']import'.\\/no'/;"
                     "t=`import './no' ${import(`./5`)}`;import('./no'+x);a.import('./no');b=c/2;"
                     "new URL('6',import.meta.url);new URL('no',base)</script>"
                     "<script type=importmap>{\"imports\":{\"a\":\"/7\",\"b/\":\"/no/\"}}</script>"
                     "<script type=text/template>import './no'</script>")),
        true, "+/d/1 +/2 +/3 +/d/4 +/d/5 +/d/6 +/7 ");
    assert_links(
        page_of(
            "",
            SPAN("<img data-lazy-srcset='1.gif 2x' data-lazy=true><div data-bg=2.jpg data-original=no></div>"
                 "<iframe srcdoc='<base href=/b/><a href=3><iframe srcdoc=\"&amp;lt;img src=4>\">'></iframe>"
                 "<a href=5><a href='/cdn-cgi/l/email-protection#1a73'>")),
        true, "+/d/1.gif +/d/2.jpg /b/3 +/b/4 /d/5 ");
}
END_TEST

TESTS(every_kind_of_link_is_found, modules_lazy_images_and_nested_documents_are_found,
      nofollow_holds_for_whom_it_addresses, a_query_is_in_the_pages_encoding_and_a_path_in_utf8,
      assets_are_found_in_pages_and_styles, sitemaps_and_feeds_are_known_by_their_content,
      no_entity_is_ever_expanded, a_change_of_markup_is_no_change_of_text)
