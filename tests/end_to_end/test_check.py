"""Checking a site's links, and keeping a mirror of it."""
import html
import json
import os
import pathlib
import shutil
from xml.etree import ElementTree

import pytest
from conftest import LOCAL, free_port, page, wait_for

CHALLENGE = 403, {"cf-mitigated": "challenge"}, "Just a moment"


def found(report, section):
    return {item["url"]: item["linked_from"] for item in report[section]["items"]}


def check(tiptoe, *arguments, code=1):
    return json.loads(tiptoe("check", *LOCAL, "--retries", 0, "--json", *arguments, code=code).stdout)


def test_every_kind_of_fault_is_found_and_nothing_else(tiptoe, web, monkeypatch):
    monkeypatch.setenv("TMPDIR", os.getcwd())
    dead, outside = f"http://c.test:{free_port()}/", web.url("/out", "b.test")
    good = ["#top", "#", "#here", "/a#named", "/a#caf%C3%A9", "/a#:~:text=x", "/a#/route", "/a#!x", "/moved#named",
            "mailto:a@a.test", "ftp://a.test/", "javascript:void(0)", "/big.bin#page=2", outside, outside + "#there"]
    barred = ["/forbidden", "/login", "/challenged", "/app#made"]
    bad = ["/lost", "/to-lost", "/loop", "#absent", "/moved#absent", "htps://a.test/", "http://a b/", dead]
    web.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /forbidden",
        "/": page("Home", *good, *barred, *bad) + "<p id=here><link rel=stylesheet href=/s.css>",
        "/a": page("A", "/lost") + "<a name=named></a><p id=café><a rel=nofollow href=/unfollowed></a>",
        "/unfollowed": page("U", "/beyond"), "/out": page("Out", "/beyond", web.url("/late")) + "<p id=there>",
        "/moved": (301, {"Location": "/a"}, ""), "/to-lost": (302, {"Location": "/lost"}, ""),
        "/loop": (302, {"Location": "/loop"}, ""), "/login": (401, {}, ""), "/challenged": CHALLENGE,
        "/app": "<title>App</title><script></script>", "/big.bin": (200, {"Content-Type": "video/mp4"}, "x" * 99999),
        "/s.css": (200, {"Content-Type": "text/css"}, "p { background: url(lost.png) }")}
    report, home = check(tiptoe, web.url()), [web.url()]
    assert found(report, "broken") == {
        web.url("/lost"): [web.url(), web.url("/a")], web.url("/lost.png"): [web.url("/s.css")], dead: home,
        **{web.url(path): home for path in ("/loop", "/#absent", "/moved#absent")},
        "htps://a.test/": home, "http://a b/": home}
    assert found(report, "unchecked") == {web.url(path): home for path in barred}
    asked = [hit.path for hit in web.hits]
    assert asked.count("/out") == 1 and "/unfollowed" in asked and not {"/beyond", "/late"} & set(asked)
    assert not os.listdir()


def test_a_check_starts_afresh_but_never_in_a_crawl(tiptoe, web):
    web.pages = {"/": page("Home", "/a")}
    assert web.url("/a") in tiptoe("check", *LOCAL, web.url(), "--dir", "d", code=1).stdout
    web.pages["/a"] = page("A")
    assert check(tiptoe, web.url(), "--dir", "d", code=0)["broken"]["count"] == 0
    tiptoe.crawl(web.url())
    assert "holds a crawl" in tiptoe("check", web.url(), "--dir", "tiptoe-crawl", code=1).stderr
    assert len(tiptoe.rows()) == 2
    assert list(found(check(tiptoe, f"http://a.test:{free_port()}/"), "broken").values()) == [[]]


def test_a_folder_is_checked_as_a_static_host_would_serve_it(tiptoe):
    files = {"index.html": page("Home", "docs", "/about", "docs/index.html#x", "..%2f..%2fsecret.txt", "a b.png?v=1"),
             "about.html": page("About", "empty/"), "docs/index.html": "<p id=x>", "empty/x.txt": "", "a b.png": "",
             "100% é/alone.html": page("Alone", "../About.html"), "../secret.txt": ""}
    for name, text in files.items():
        pathlib.Path("site", name).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path("site", name).write_text(text)
    assert found(json.loads(tiptoe("check", "site/", "--json", code=1).stdout), "broken") == {
        "site/../../secret.txt": ["site/"], "site/empty/": ["site/about.html"],
        "site/About.html": ["site/100% é/alone.html"]}
    assert "no HTML" in tiptoe("check", "site/empty", code=1).stderr


@pytest.mark.parametrize("manual", ["postgresql-doc-15", "python3.11"])
def test_faults_that_are_put_in_a_manual_are_found(tiptoe, manual):
    shutil.copytree(f"/usr/share/doc/{manual}/html", "m", ignore_dangling_symlinks=True)
    offline = ("m", "--exclude", r"^https?://")
    before = found(json.loads(tiptoe("check", *offline, "--json", code=None).stdout), "broken")
    for n, file in enumerate(sorted(pathlib.Path("m").glob("*.html"))[:10]):
        file.write_text(file.read_text() + f'<a href="lost{n}.html"></a><a href="#lost{n}"></a><img src=lost{n}.png>')
    after = found(check(tiptoe, *offline), "broken")
    assert len(before) < 10 and len(after.keys() - before.keys()) == 30


def test_the_report_has_titles_canonicals_and_orphans(tiptoe, web):
    sitemap = "".join(f"<url><loc>{web.url(path)}</loc></url>" for path in ("/a", "/alone", "/lost"))
    web.pages = {"/robots.txt": f"Sitemap: {web.url('/map.xml')}", "/": page("Home", "/a", "/b", "/c", "/untitled"),
                 "/map.xml": (200, {"Content-Type": "text/xml"}, f"<urlset>{sitemap}</urlset>"),
                 "/a": page("Same", text="a"), "/b": page("Same") + "<link rel=canonical href=/gone><img src=/i.png>",
                 "/c": page("Same") + "<link rel=canonical href=/a>", "/untitled": "<p>x",
                 "/alone": page("A", "/alone")}
    tiptoe.crawl(web.url())
    report = json.loads(tiptoe("report", "--json").stdout)
    assert report["duplicate_titles"]["items"] == [
        {"title": "Same", "urls": [web.url("/a"), web.url("/b")], "pages": 2}]
    assert report["missing_titles"]["items"] == [{"url": web.url("/untitled")}]
    assert report["sitemap_only"]["items"] == [{"url": web.url("/alone")}]
    assert found(report, "broken_canonicals") == {web.url("/gone"): [web.url("/b")]}
    assert found(report, "broken")[web.url("/lost")] == [web.url("/map.xml")]
    assert f"{web.url('/b')}\t{web.url('/i.png')}" in tiptoe("export", "--format", "links").stdout


def test_a_mirror_works_from_disk_in_a_browser(tiptoe, web, browser):
    image = 200, {"Content-Type": "image/svg+xml"}, "<svg xmlns='http://www.w3.org/2000/svg' width='37' height='9'/>"
    web.pages = {
        "/": (200, {"Content-Type": "text/html; charset=windows-1252"}, """<base href=/wiki/><h1>caf\xe9</h1>
            <link rel=stylesheet href="/css.php" integrity="sha256-x" crossorigin><script src=/js?v=1></script>
            <img id=a srcset="/img?a=1&amp;b=2 1x, http://b.test:%d/img 2x"><a id=next href=old#end>next</a>
            <a id=away href="/private?a=1&amp;b='">away</a>""".encode("latin-1") % web.server_port + b"<p>words" * 50),
        "/robots.txt": "User-agent: *\nDisallow: /private", "/img?a=1&b=2": image, "/img": image, "/wiki/dot": image,
        "/css.php": (200, {"Content-Type": "text/css"}, "@import 'more.css'; h1 { color: rgb(1, 2, 3) }"),
        "/more.css": (200, {"Content-Type": "text/css"}, "h1 { background: url( /wiki/dot ) }"),
        "/js?v=1": (200, {"Content-Type": "text/javascript"}, "ran = true"),
        "/wiki/old": (301, {"Location": "doku.php?id=a:b%20c"}, ""),
        "/wiki/doku.php?id=a:b%20c": "<h1 id=end>There</h1><a id=back href=/>back</a><a href=/app>app</a>",
        "/app": "<body><script>document.body.innerHTML += '<h1>Made</h1>'</script>"}
    tiptoe.crawl(web.url(), "--assets", "--render", "auto")
    tiptoe("export", "--format", "mirror", "--output", "copy")
    tiptoe("export", "--format", "files", "--output", "files")
    assert list(pathlib.Path("files").glob("*/more.css"))
    web.hits.clear()
    browser.get(next(pathlib.Path("copy").glob("a.test*/index.html")).absolute().as_uri())
    heading, color, background, ran, width, away = browser.execute_script("""
        const h = document.querySelector('h1'), style = getComputedStyle(h);
        return [h.textContent, style.color, style.backgroundImage, ran, a.naturalWidth, away.href]""")
    assert (heading, color, ran, width, away) == ("café", "rgb(1, 2, 3)", True, 37, web.url("/private?a=1&b=%27"))
    assert background.endswith('/wiki/dot.svg")') and background.startswith('url("file:')
    browser.find_element("id", "next").click()
    assert browser.current_url.endswith("#end") and browser.find_element("id", "end").text == "There"
    browser.find_element("link text", "app").click()
    assert [h.text for h in wait_for(lambda: browser.find_elements("tag name", "h1"))] == ["Made"] and not web.hits


def test_manifests_and_citations_are_checked_but_not_endpoints(tiptoe, web):
    web.pages = {"/": page("Home") + """<link rel=manifest href=/m.json><link rel=search href=/s.xml><q cite=/q></q>
        <link rel=pingback href=/rpc><link rel=preconnect href=http://c.test:1><form action=/post></form>"""}
    assert set(found(check(tiptoe, web.url()), "broken")) == {web.url(path) for path in ("/m.json", "/s.xml", "/q")}


def test_the_outside_links_of_a_folder_can_be_left_out(tiptoe, web):
    pathlib.Path("site").mkdir()
    pathlib.Path("site/index.html").write_text(page("Home", web.url(), "gone"))
    assert list(found(check(tiptoe, "site", "--exclude", "^https?://"), "broken")) == ["site/gone"] and not web.hits
    assert "folder of its site" in tiptoe("check", "site/index.html", code=1).stderr


def test_a_templates_links_are_followed_but_never_broken(tiptoe, web):
    web.pages = {"/real": page("Real"), "/": page("Home") + """<TEMPLATE><a href="/user/{{id}}"></a><a href=/real></a>
        <template shadowrootmode=open><a href=/:slug></a></template><img src="${x}"><a href="#{{id}}"></a>
        <a href="http://a.test:{{port}}/"></a><iframe srcdoc="<a href=/%id></a>"></iframe></template>"""}
    report = check(tiptoe, web.url(), code=0)
    assert report["unchecked"]["count"] == 6 and "/real" in [hit.path for hit in web.hits]
    web.pages["/"] += """<a href=/after></a><div><template shadowrootmode=open><template><a href=/inert></a></template>
        <a href=/shadow></a></template></div><!-- <template> --><script>'<template>'</script>
        <iframe srcdoc="<template><a href=/framed></a>"></iframe><a href=/:slug></a>"""
    assert set(found(check(tiptoe, web.url()), "broken")) == {web.url(path) for path in ("/after", "/shadow", "/:slug")}


def test_an_anchor_that_an_inline_script_names_is_unchecked(tiptoe, web):
    made, missing = ["dyn", "set", "quoted", "caf%C3%A9"], ["absent", "sought", "body"]
    web.pages = {"/": page("Home", *(f"/spa#{name}" for name in made + missing)),
                 "/spa": page("App", text="Plain words. " * 200) + r"""<script src=/app.js></script><script>
                    document.body.innerHTML += '<h2 id=dyn>' + "<h2 id=\"quoted\">"; h.id = `set`; add('café');
                    document.querySelector('#sought')</script>""", "/app.js": ""}
    report = check(tiptoe, web.url())
    for section, names in ("unchecked", made), ("broken", missing):
        assert set(found(report, section)) == {web.url(f"/spa#{name}") for name in names}


def test_a_redirect_must_lead_somewhere_and_to_its_anchor(tiptoe, web):
    places = {"/no-host": "http://", "/typo": "htps://a.test/", "/mail": "mailto:a@a.test", "/to-gone": "/new#gone",
              "/to-here": "/new#here", "/chain": "/plain#lost", "/plain": "/new", "/overruled": "/to-here#absent"}
    web.pages = {path: (301, {"Location": place}, "") for path, place in places.items()}
    web.pages |= {"/": page("Home", *places, "/empty", "/says", "/to-here#absent"), "/empty": (302, {}, ""),
                  "/says": (302, {}, "<p>See the other page"), "/new": page("New", "/to-gone") + "<p id=here>"}
    report, home = check(tiptoe, web.url()), [web.url()]
    assert found(report, "broken") == {web.url("/new#gone"): [web.url(), web.url("/new")]} | {
        web.url(path): home for path in ("/no-host", "/typo", "/empty", "/new#lost")}
    assert web.url("/to-gone") in [item["linked_as"] for item in report["broken"]["items"]]
    assert set(found(report, "unchecked")) == {web.url("/mail"), web.url("/says")}


def test_a_mirror_keeps_fragments_frames_and_xml_whole(tiptoe, web):
    web.pages = {
        "/": page("Home", "/rf", "/rf#own", "/plain#own", "/x") + """
            <iframe srcdoc="<base href=/i/><img src='sd.png'>"></iframe><a href=d/>last</a>""",
        "/rf": (301, {"Location": "/plain#sec"}, ""), "/plain": (301, {"Location": "/d/"}, ""), "/d/": page("D"),
        "/i/sd.png": (200, {"Content-Type": "image/png"}, "dots"),
        "/x": (200, {"Content-Type": "application/xhtml+xml"}, """<html xmlns="http://www.w3.org/1999/xhtml"><head>
            <title/><base href="/i/"></base><meta http-equiv="Content-Security-Policy" content="img-src *"> </meta>
            </head><body><img crossorigin='' src="sd.png"/><iframe srcdoc="&lt;img src='sd.png'>"/></body></html>""")}
    tiptoe.crawl(web.url(), "--assets")
    tiptoe("export", "--format", "mirror", "--output", "copy")
    site = next(pathlib.Path("copy").glob("a.test*"))
    home = html.unescape((site / "index.html").read_text())
    assert home.count('"d/index.html#sec"') == 2 and '"d/index.html#own"' in home
    assert """srcdoc="<img src='i/sd.png'>"></iframe><a href="d/index.html">""" in home
    head, body = ElementTree.parse(next(site.glob("x*"))).getroot()
    assert len(head) == 1
    assert [element.attrib for element in body] == [{"src": "i/sd.png"}, {"srcdoc": "<img src='i/sd.png'>"}]
