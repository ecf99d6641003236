"""Pages that two ways lead to are crawled as the better way says."""
from conftest import page


def paths(tiptoe, web):
    return sorted(row["url"].split(str(web.server_port))[1] for row in tiptoe.rows("--fields", "url"))


def moved_to(target):
    return (301, {"Location": target}, "")


def test_a_page_that_a_sitemap_redirects_to_is_still_a_page(tiptoe, web):
    web.pages = {"/robots.txt": "Sitemap: /sitemap.xml", "/": moved_to("/en/"), "/sitemap.xml": moved_to("/en/"),
                 "/en/": "<html>" + page("Home", "a"), "/en/a": page("A", "b"), "/en/b": page("B")}
    tiptoe.crawl(web.url(), "--max-depth", 1)
    assert paths(tiptoe, web) == ["/en/", "/en/a"]


def test_a_home_page_that_a_sitemap_redirects_to_is_not_gone_when_it_changes(tiptoe, web):
    web.pages = {"/robots.txt": "Sitemap: /sitemap.xml", "/sitemap.xml": moved_to("/"), "/": page("Home")}
    tiptoe.crawl(web.url())
    web.pages["/"] = page("Home", text="other words")
    tiptoe("recrawl")
    assert [row["change"] for row in tiptoe.rows("--since", 0)] == ["new", "changed"]


def test_a_date_that_a_calendar_and_then_a_plain_page_link_to_is_fetched(tiptoe, web):
    web.pages = {"/": page("Home", "/cal/1990/01/", "/about"), "/cal/1990/01/": page("January", "/cal/1989/12/"),
                 "/about": page("About", "/cal/1989/12/"), "/cal/1989/12/": page("December")}
    tiptoe.crawl(web.url())
    assert "/cal/1989/12/" in paths(tiptoe, web)


def test_with_follow_nofollow_the_shorter_way_counts(tiptoe, web):
    web.pages = {"/": page("Home", "/a", "/1", "/2", "/3") + "<a rel=nofollow href=/x>", "/a": page("A", "/x"),
                 "/x": page("X")}
    tiptoe.crawl(web.url(), "--follow-nofollow", "--max-depth", 1, "--delay", 0.2)
    assert paths(tiptoe, web) == ["/", "/a", "/x"]


def test_a_host_that_was_out_of_scope_has_its_sitemap_read_once_it_is_in(tiptoe, web):
    def robots(request):
        is_first = request.headers["Host"].startswith("a.")
        return f"Sitemap: {web.url('/empty', 'b.test') if is_first else '/own'}"
    web.pages = {"/robots.txt": robots, "/empty": "<urlset/>", "/hidden": page("Hidden"),
                 "/own": f"<urlset><url><loc>{web.url('/hidden', 'b.test')}</loc></url></urlset>",
                 "/": lambda request: page(request.headers["Host"], web.url(host="b.test"))}
    for folder, widening in (("seeded", [web.url(host="b.test")]), ("widened", ["--scope", "any"])):
        tiptoe.crawl(web.url(), "--dir", folder)
        assert len(tiptoe.rows("--dir", folder)) == 1
        tiptoe.crawl(*widening, "--dir", folder)
        assert "Hidden" in [row["title"] for row in tiptoe.rows("--dir", folder)]


def test_a_site_that_answers_any_path_ends_though_each_page_has_a_token(tiptoe, web):
    menu = [f"s{n}/index.html" for n in range(8)]
    web.pages = {"/robots.txt": None, "*": lambda _: page("Shop", *menu) + f"<input type=hidden value={len(web.hits)}>"}
    tiptoe.crawl(web.url(), "--max-pages", 2000)
    assert len(web.hits) < 500


def test_indexes_that_differ_only_in_their_pictures_are_whole(tiptoe, web):
    def reply(request):
        links = [f'<a href="{"abc"[request.path.count("/") - 1]}{n}/"><img src="{len(web.hits):03}{n}.jpg"></a>'
                 for n in range(6 if request.path.count("/") < 4 else 0)]
        return "<h1>Photos</h1>" + ("".join(links) or request.path)
    web.pages = {"/robots.txt": None, "*": reply}
    tiptoe.crawl(web.url())
    assert len(web.hits) == 1 + 1 + 6 + 36 + 216
