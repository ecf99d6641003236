"""From a site to an index or a table: chunks, selectors, items, languages, and exports that follow the site."""
import csv
import json
import os
import pathlib
import re
import subprocess
import sys

import pytest
from conftest import LOCAL, ROOT, TIPTOE, crawl_pages, export_by_path, page, real_pages

PROSE = "<p>The tide comes in twice a day, and the boats of the harbour rise with it until the evening.</p>" * 6
RESERVED = 200, {"Content-Type": "application/json"}, '[{"location": "/", "tdm-reservation": 1}]'
IMAGE = 200, {"Content-Type": "image/png"}, "dots"
NO_AI = "<meta name=robots content=noai>"
SELECTORS = [
    "div > a[href^='http'], h2 + p", "ul li:nth-child(2n+1) > a", "h2 ~ ul li:last-child", "p:not(:has(a, img))",
    "li:has(> ul li + li)", "div:has(+ div > p)", "[class*=nav] a:first-of-type", "span:only-child", "#content p",
    "div:nth-last-of-type(-n+2) > :is(h2, h3)", ".container .row", "a[rel~=noopener][target=_BLANK]",
    "tr:nth-of-type(even) td",
    "img[src$='.JPG' i]", ":root > body > *", "li:nth-last-child(2 of :not(.active))", "[lang|=en]", "b:only-of-type"]


def files_in(folder):
    return {str(path.relative_to(folder)).split("/", 1)[-1]: path.read_text()
            for path in pathlib.Path(folder).rglob("*") if path.is_file() and not path.name.startswith(".")}


def last_cursor(tiptoe):
    return tiptoe.rows("--since", 0, "--fields", "cursor")[-1]["cursor"]


@pytest.mark.parametrize("is_feed", [False, True])
@pytest.mark.parametrize("kind, ending", [("markdown", "md"), ("files", "html")])
def test_a_folder_follows_the_site_and_spares_other_files(tiptoe, web, kind, ending, is_feed):
    crawl_pages(tiptoe, web, {f"/{name}": page(name) for name in ("stays", "changes", "goes", "moves", "objects")})
    export = "export", "--format", kind, "--for", "ai-input", "--output", "out"
    tiptoe(*export)
    since = ("--since", last_cursor(tiptoe)) if is_feed else ()
    (next(pathlib.Path("out").glob("a.test*")) / f"new.{ending}").write_text("mine")
    del web.pages["/goes"]
    web.pages |= {"/moves": (301, {"Location": "/new"}, ""), "/new": page("new"), "/objects": NO_AI + page("objects")}
    for text in "second", "third":
        web.pages["/changes"] = page("changes", text=text)
        tiptoe("recrawl")
    tiptoe(*export, *since)
    tiptoe(*export, "--host", "other.test")
    files = files_in("out")
    assert sorted(re.sub("~.*", "~", name).removesuffix(f".{ending}") for name in files) == [
        "changes", "new", "new~", "stays"]
    assert files[f"new.{ending}"] == "mine" and "third" in files[f"changes.{ending}"]


def test_a_list_of_files_cannot_lead_out_of_its_folder(tiptoe, web):
    crawl_pages(tiptoe, web, {"/": page("Home"), "/gone": None})
    os.mkdir("out")
    os.symlink("..", "out/up")
    pathlib.Path("out/.tiptoe-markdown").write_text(f"../seeds\t{web.url('/gone')}\nup/seeds\t{web.url('/gone')}\ncut")
    tiptoe("export", "--format", "markdown", "--output", "out")
    assert os.path.exists("seeds") and "cut" not in pathlib.Path("out/.tiptoe-markdown").read_text()


def test_the_feed_speaks_of_what_is_exported(tiptoe, web):
    def story(text="", footer="Monday"):
        return f"<article>{PROSE}<p>{text}</article><footer>{footer}</footer>"
    crawl_pages(tiptoe, web, {"/": story()})
    for version in (story(footer="Friday"), story("More."), (200, {"X-Robots-Tag": "noai"}, story("More.")),
                    story("More."), None):
        web.pages["/"] = version
        tiptoe("recrawl", code=0 if version else 1)
    feed = "--since", 0, "--main-content", "--for", "ai-input"
    for rows in tiptoe.rows(*feed), tiptoe.rows(*feed, "--format", "chunks"):
        assert [(row["change"], bool(row["text"])) for row in rows] == [
            ("new", True), ("markup", True), ("changed", True), ("gone", False), ("new", True), ("gone", False)]


def test_with_keep_the_disk_levels_off_and_nothing_shared_is_lost(tiptoe, web):
    def visit(request):
        return page(request.path, "/shared", text=os.urandom(4000).hex())
    crawl_pages(tiptoe, web, {f"/{n}": visit for n in range(300)} | {"/shared": "same", "/copy": "same"}, "--keep", 2)
    web.pages["/shared"], sizes = visit, []
    for _ in range(24):
        tiptoe("recrawl")
        sizes.append(os.path.getsize("tiptoe-crawl/data.mdb"))
    assert sizes[-1] < 1.3 * sizes[7]
    tiptoe("verify")
    versions = tiptoe.rows("--all-versions", "--fields", "url,text")
    assert sum(row["text"] is not None for row in versions) == 2 * 301 + 1 and len(versions) <= 5 * 301
    assert export_by_path(tiptoe, "text")["/copy"]["text"] == "same"
    tiptoe("compact")
    tiptoe("recrawl")
    tiptoe("verify")


def test_an_export_that_is_under_way_loses_no_page_to_keep(tiptoe, web):
    crawl_pages(tiptoe, web, {f"/{n}": lambda _: page("", text=os.urandom(40000).hex()) for n in range(200)},
                "--keep", 1)
    export = subprocess.Popen([TIPTOE, "export", "--threads", "1"], stdout=subprocess.PIPE)
    first = export.stdout.readline()
    for _ in range(4):
        tiptoe("recrawl")
    rows = list(map(json.loads, [first, *export.stdout]))
    assert export.wait() == 0 and len({row["url"] for row in rows if row["text"]}) == len(rows) == 200


def test_chunks_have_their_headings_and_an_edit_stays_in_its_section(tiptoe, web):
    def guide(extra):
        return (f"<section id=top><h1>The <a href=/x>guide</a></h1>{extra}{PROSE}<div><a name=old></a><h2>Two</h2>"
                f"{PROSE}</div><ul><li><h2>Listed</h2></ul><h3>Three<a href=#t id=t>¶</a></h3><img src=i alt=Boat>")
    crawl_pages(tiptoe, web, {"/": guide("")})
    chunks = "--format", "chunks", "--chunk-size", 300, "--no-links"
    before = tiptoe.rows(*chunks)
    assert [row["chunk"] for row in before] == list(range(len(before))) and "](" not in str(before)
    assert {(*row["headings"], row["anchor"]) for row in before} == {
        ("The guide", "top"), ("The guide", "Two", "old"), ("The guide", "Two", "Three", "t")}
    web.pages["/"] = guide("<p>A new paragraph, which is long enough to move all the cuts that follow it.")
    tiptoe("recrawl")
    known = {row["sha256"] for row in before}
    assert {row["anchor"] for row in tiptoe.rows(*chunks) if row["sha256"] not in known} == {"top"}


def test_selectors_add_fields_and_steer_the_text(tiptoe, web):
    crawl_pages(tiptoe, web, {"/d/": "<title>T</title><b>a<p class='x:y'>b</b><i>c</i><u>d</u><i>e<s>f</s></i>"
                                     "<a>none</a><a href='../n?a&amp;b#f'>=1+1</a>"})
    picks = "--select", "title=p.x\\:y > i", "--select", "to[]=a@href", "--select", "sum=a[href]", "--select", "t=title"
    assert tiptoe.rows("--fields", "title,text", *picks, "--keep", "i", "--drop", "s") == [
        {"title": "c", "text": "c e", "to": [web.url("/n?a&b#f")], "sum": "=1+1", "t": "T"}]
    assert next(csv.DictReader(tiptoe("export", "--format", "csv", *picks).stdout.splitlines()))["sum"] == "'=1+1"
    for wrong, place in [("a=p >", "p ><HERE>"), ("a=p:hover", "p:<HERE>hover"), ("a=[b='c]", "c]<HERE>"),
                         ("a=p::text", "p:<HERE>:text"), ("a=li:nth-child(x)", "(<HERE>x"), ("a=p)", "p<HERE>)"),
                         ("a=p@", "@<HERE>"), ("h1", "NAME=CSS"), ("a=" + ":not(" * 99, "less nesting")]:
        assert place in tiptoe("export", "--select", wrong, code=2).stderr


def test_selectors_match_what_chromium_does(tiptoe, web, browser):
    """Each element is given a number. Streamed pages are left out, since a parser alone does not put them together."""
    pages = {}
    for real in real_pages()[::int(os.environ.get("TIPTOE_PAGE_STEP", 10))]:
        numbers = iter(range(10 ** 7))
        if "$RC" not in real["html"]:
            pages[f"/{real['id']}"] = re.sub(r"<[a-zA-Z][\w-]*(?=[\s>])", lambda tag: f"{tag[0]} n={next(numbers)} ",
                                             real["html"].encode(errors="replace").decode())
    crawl_pages(tiptoe, web, pages)
    rows = export_by_path(tiptoe, "status", *(f"--select=s{n}[]={css}@n" for n, css in enumerate(SELECTORS)))
    differing = []
    for path, markup in pages.items():
        theirs = browser.execute_script(
            "const page = new DOMParser().parseFromString(arguments[0], 'text/html');"
            "return arguments[1].map(css => [...page.querySelectorAll(css)]"
            ".map(e => e.getAttribute('n')).filter(n => n))",
            markup, SELECTORS)
        differing += [(path, css) for n, css in enumerate(SELECTORS) if rows[path][f"s{n}"] != theirs[n]]
    assert len({path for path, _ in differing}) <= len(pages) / 60, differing


def test_items_come_from_every_markup_in_one_list(tiptoe, web):
    crawl_pages(tiptoe, web, {"/": """<meta property=og:title content=T><meta property=og:image content=1>
        <meta property=og:image content=2><script type=application/ld+json>{"@graph": [{"@type": "A", "text": "x
y",}]}</script><div itemscope itemtype=https://schema.org/B><a itemprop=url href=b>link</a><p itemprop=part itemscope>
        <time itemprop=at datetime=2020>then</time></p><i itemprop=tag>one</i><i itemprop=tag>two</i></div>"""})
    assert tiptoe.rows("--fields", "items")[0]["items"] == [
        {"@type": "A", "text": "x\ny"},
        {"@type": "B", "url": web.url("/b"), "part": {"@type": None, "at": "2020"}, "tag": ["one", "two"]},
        {"@type": "OpenGraph", "title": "T", "image": ["1", "2"]}]


def test_an_item_has_the_properties_that_it_refers_to(tiptoe, web):
    bomb = "".join(f'<p id=n{n} itemprop=p itemscope itemref="n{n + 1} n{n + 1} n{n + 1}"></p>' for n in range(30))
    crawl_pages(tiptoe, web, {"/": """<h1 id=name itemprop=name>Lamp</h1><div itemscope itemref="name none more own">
        <i id=own itemprop=size>3</i></div><div id=more><p itemprop=offer itemscope itemref=more><b itemprop=price>5</b>
        </p><p itemscope><b itemprop=other>no</b></p></div>""", "/bomb": "<p itemscope itemref=n0></p>" + bomb})
    items = {row["url"]: row["items"] for row in tiptoe.rows("--fields", "url,items")}
    assert items[web.url()][0] == {"@type": None, "size": "3", "name": "Lamp", "offer": {"@type": None, "price": "5"}}
    assert 0 < len(str(items[web.url("/bomb")])) < 10 ** 7


def test_a_language_is_read_from_the_text_where_none_is_declared(tiptoe, web):
    texts = {"en": PROSE, "fr": "La marée monte deux fois par jour, et les bateaux du port montent avec elle le soir.",
             "ru": "Прилив приходит дважды в день, и лодки в гавани поднимаются вместе с ним до самого вечера.",
             "de": "Die Flut kommt zweimal am Tag, und die Boote im Hafen steigen mit ihr bis zum Abend.",
             "pt-BR": f"<html lang=pt-BR>{PROSE}", None: "Hi"}
    crawl_pages(tiptoe, web, {f"/{code}": f"<p>{text}" for code, text in texts.items()})
    assert {path: row["language"] for path, row in export_by_path(tiptoe, "language").items()} == {
        f"/{code}": code for code in texts}
    assert sorted(export_by_path(tiptoe, "status", "--language", "pt,FR")) == ["/fr", "/pt-BR"]


def test_a_follower_waits_for_its_crawl_and_ends_with_it(tiptoe, web):
    web.pages = {"/": page("Home", "/lost", "/moved", "/broken"), "/moved": (301, {"Location": "/"}, ""),
                 "/broken": (500, {}, "")}
    follower = subprocess.Popen([TIPTOE, "export", "--until-done", "--all"],
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert b"waiting for a crawl" in follower.stderr.readline()
    tiptoe.crawl(web.url(), "--retries", 0)
    assert sorted(json.loads(line)["status"] for line in follower.stdout) == [200, 301, 404, 500]
    assert follower.wait() == 0


def test_add_counts_a_skipped_url_that_it_queues(tiptoe, web):
    crawl_pages(tiptoe, web, {"/": page("Home", "/deep")})
    assert "1 seed added, 1 known" in tiptoe("add", web.url("/deep"), web.url()).stderr


def test_the_manuals_program_picks_its_own_links(tiptoe, web):
    web.pages = {"/": page("Home", "/docs/1", "/shop"), "/docs/1": page("One", "/docs/2", "/docs/1", "/docs/lost"),
                 "/docs/2": page("Two", "/shop")}
    program = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/jobs.md").read_text())[1]
    program = program.replace("https://example.com/", web.url()).replace('"tiptoe"', repr(str(TIPTOE)))
    program = program.replace('"--stay"', f'"--stay", *{LOCAL!r}')
    lines = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=100).splitlines()
    assert sorted(line.replace(web.url(""), "") for line in lines) == [
        "200 /", "200 /docs/1", "200 /docs/2", "404 /docs/lost"]


def test_a_reader_who_is_behind_hears_of_each_change_that_keep_has_dropped(tiptoe, web):
    crawl_pages(tiptoe, web, {"/": "<p>v1", "/other": "x"}, "--keep", 1)
    since = last_cursor(tiptoe)
    for version in "<p>v2", None, "<p>v2", *(f"<p class={name}>v2" for name in "abcd"):
        web.pages["/"] = version
        tiptoe("recrawl")
    assert ("new", "v2") in [(row["change"], row["text"]) for row in tiptoe.rows("--since", since)]
    for version in NO_AI + "<p>v2", "<p>v2":
        web.pages["/"], since = version, last_cursor(tiptoe)
        tiptoe("recrawl")
    assert [row["change"] for row in tiptoe.rows("--since", since, "--for", "ai-input")] == ["changed"]


def test_when_an_original_goes_its_duplicate_gets_a_file_and_filters_hide_nothing(tiptoe, web):
    crawl_pages(tiptoe, web, {"/a": page("Same"), "/b": page("Same")})
    export = "export", "--format", "markdown", "--output", "out"
    tiptoe(*export)
    since = last_cursor(tiptoe)
    web.pages["/a"] = 404, {"Content-Type": "text/plain"}, ""
    tiptoe("recrawl")
    tiptoe(*export, "--since", since)
    assert list(files_in("out")) == ["b.md"]
    assert [row["change"] for row in tiptoe.rows("--since", since, "--status", 200, "--type", "text/html")] == ["gone"]


@pytest.mark.parametrize("etag", [{}, {"ETag": '"1"'}])
@pytest.mark.parametrize("wish", [
    {"/robots.txt": "User-agent: *\nContent-Signal: ai-input=no\nAllow: /"},
    {"/.well-known/tdmrep.json": RESERVED},
    {"/.well-known/tdmrep.json": (301, {"Location": "/rights.json"}, ""), "/rights.json": RESERVED}])
def test_a_sites_new_wish_reaches_the_feed_once(tiptoe, web, etag, wish):
    web.pages = {"/": lambda request: (304, etag, "") if request.headers["If-None-Match"] else (200, etag, page("A"))}
    tiptoe.crawl(web.url(), "--tdmrep")
    since = last_cursor(tiptoe)
    web.pages.update(wish)
    for _ in range(4):
        tiptoe("recrawl")
    assert [row["change"] for row in tiptoe.rows("--since", since, "--for", "ai-input")] == ["gone"]


def test_a_page_that_cannot_be_searched_or_no_longer_matches_keeps_its_file(tiptoe, web):
    web.pages = {"/": page("Home", "/a", text="wine"), "/a": page("A", text="wine")}
    tiptoe.crawl(web.url())
    export = ["export", "--format", "markdown", "--contains", "wine", "--output", "notes"]
    tiptoe(*export)
    web.pages["/a"] = page("A", text="water")
    tiptoe("recrawl")
    tiptoe("compact", "--before", 1)
    tiptoe(*export)
    assert sorted(files_in("notes")) == ["a.md", "index.md"]


@pytest.mark.parametrize("kind", ["markdown", "files"])
def test_no_filter_takes_the_file_of_what_is_live(tiptoe, web, kind):
    prose = "<p>" + " ".join(f"The tide is {n} feet high." for n in range(200))
    web.pages = {"/": page("Home", "/a", "/b") + "<img src=/i.png>", "/a": prose, "/b": prose + " So", "/i.png": IMAGE}
    tiptoe.crawl(web.url(), "--assets")
    export = "export", "--format", kind, "--output", "out"
    tiptoe(*export)
    whole = sorted(files_in("out"))
    for option in [("--contains", "zzz"), ("--language", "de"), ("--near-duplicates", "drop"), ("--type", "pdf"),
                   ("--status", 404), ("--before", "1d"), ("--since", 0, "--contains", "zzz"), ("--since", 1)]:
        tiptoe(*export, *option)
        assert sorted(files_in("out")) == whole, option


def test_only_a_page_that_matched_is_gone_from_the_feed(tiptoe, web):
    crawl_pages(tiptoe, web, {"/turns": "<p>wine", "/goes": "<p>red wine", "/never": "<p>tea", "/lost": "<p>milk",
                              "/objects": "<p>beer", "/objected": NO_AI + "<p>old wine"})
    since = last_cursor(tiptoe)
    web.pages = {"/turns": "<p>water", "/never": "<p>coffee", "/objects": NO_AI + "<p>beer",
                 "/objected": NO_AI + "<p>new wine"}
    tiptoe("recrawl")
    for more in (), ("--all",), ("--format", "chunks"):
        rows = tiptoe.rows("--since", since, "--contains", "wine", "--for", "ai-input", *more)
        assert {row["url"]: row["change"] for row in rows} == {web.url("/turns"): "gone", web.url("/goes"): "gone"}


def test_the_feed_has_the_assets_of_a_format_that_takes_them(tiptoe, web):
    web.pages = {"/": page("Home") + "<img src=/a.png><img src=/b.png>", "/a.png": IMAGE, "/b.png": IMAGE}
    tiptoe.crawl(web.url(), "--assets")
    export = "export", "--format", "files", "--output"
    for folder, options in ("out", ("--since", 0)), ("versions", ("--all-versions",)):
        tiptoe(*export, folder, *options)
        assert sorted(files_in(folder)) == ["a.png", "b.png", "index.html"]
    tiptoe("export", "--since", 0, "--output", "site.warc")
    assert b"dots" in pathlib.Path("site.warc").read_bytes()
    since = last_cursor(tiptoe)
    web.pages |= {"/a.png": (*IMAGE[:2], "lines"), "/b.png": None}
    tiptoe("recrawl")
    tiptoe(*export, "out", "--since", since)
    assert files_in("out") == {"index.html": web.pages["/"], "a.png": "lines"}


@pytest.mark.parametrize("types", [(), ("--types", "all")])
@pytest.mark.parametrize("options", [(), ("--status", 200), ("--all",), ("--since", 1)])
def test_a_page_that_turns_into_an_image_loses_its_note(tiptoe, web, types, options):
    crawl_pages(tiptoe, web, {"/a": page("A"), "/b": page("B")}, *types)
    export = "export", "--format", "markdown", "--output", "out"
    tiptoe(*export)
    web.pages["/a"] = IMAGE
    tiptoe("recrawl")
    tiptoe(*export, *options)
    assert list(files_in("out")) == ["b.md"]


@pytest.mark.parametrize("keep", [(), ("--keep", 1)])
def test_a_change_of_markup_that_is_exported_is_a_change(tiptoe, web, keep):
    def product(price=10, link="/a", look="plain"):
        return f"<meta itemprop=price content={price}><p class={look}>A <a href={link}>lamp</a>"

    def changes(*options):
        return [row["change"] for row in tiptoe.rows("--since", since, *options)]
    crawl_pages(tiptoe, web, {"/": product()}, *keep)
    since = last_cursor(tiptoe)
    for version in product(11), product(11, "/b"), product(11, "/b", "bold"):
        web.pages["/"] = version
        tiptoe("recrawl")
    assert set(changes()) == {"markup"}
    for options, changed in [(("--select", "p=[itemprop=price]@content"), 0), (("--format", "chunks"), 1),
                             (("--fields", "links"), 1), (("--fields", "markdown", "--keep", "p"), 1)]:
        if keep:
            assert set(changes(*options)) == {"changed"}
        else:
            assert changes(*options) == ["changed" if n == changed else "markup" for n in range(3)]


def test_a_language_must_be_a_tag_and_may_be_one_of_several(tiptoe, web):
    crawl_pages(tiptoe, web, {"/unfilled": '<html lang="{{lang}}">' + PROSE,
                              "/header": (200, {"Content-Language": "fr"}, '<html lang="<?= $de ?>">' + PROSE),
                              "/both": (200, {"Content-Language": "de, en"}, "Hi"), "/posix": "<html lang=en_US>Hi"})
    assert export_by_path(tiptoe, "language")["/header"]["language"] == "fr"
    assert {path: row["language"] for path, row in export_by_path(tiptoe, "language", "--language", "en").items()} == {
        "/unfilled": "en", "/both": "de, en", "/posix": "en_US"}
