"""Text, Markdown and bylines, from the crawl to the export."""
import collections
import html.parser
import pathlib
import re
import subprocess
import time
import urllib.parse

import pytest
from conftest import TIPTOE, crawl_pages, export_by_path

MANUALS = {
    "/usr/share/doc/postgresql-doc-15/html": r'(?s)<div class="navheader">.*?</div>(.*)<div class="navfooter">',
    "/usr/share/doc/python3.11/html": r'(?s)<div class="body" role="main">(.*)<div class="sphinxsidebar"'}
PROSE = "<p>The tide comes in twice a day, and the boats of the harbour rise with it until the evening.</p>" * 6


class Reading(html.parser.HTMLParser):
    """What a reader gets of some HTML, but for its tables of contents."""

    def __init__(self, markup):
        super().__init__()
        self.text, self.paragraphs, self.listings, self.links, self.into, self.navs = [], [], [], [], None, 0
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.navs += tag == "nav"
        self.links += [value for name, value in attributes
                       if (tag, name) == ("a", "href") and self.into is not self.listings]
        if tag in ("p", "pre", "div", "ul", "ol", "dl", "table"):
            self.into = {"p": self.paragraphs, "pre": self.listings}.get(tag) if not self.navs else None
            if self.into is not None:
                self.into.append("")

    def handle_endtag(self, tag):
        self.navs -= tag == "nav"
        self.into = None if tag in ("p", "pre") else self.into

    def handle_data(self, data):
        self.text.append(data)
        if self.into is not None:
            self.into[-1] += data


def letters(text):
    return re.sub(r"\W", "", text)


def targets(reading, base):
    return {urllib.parse.unquote(urllib.parse.urljoin(base, link.strip())).rstrip("/#").replace("/#", "#")
            for link in reading.links if urllib.parse.urlsplit(link.strip()).scheme in ("", "http", "https")}


def crawl_manual(tiptoe, web, folder, step=1):
    """Gives the body of each page."""
    pages = {f"/{path.relative_to(folder)}": path.read_text()
             for path in sorted(pathlib.Path(folder).rglob("*.html"))[::step]}
    crawl_pages(tiptoe, web, pages)
    return {path: Reading(body[1]) for path, page in pages.items() if (body := re.search(MANUALS[folder], page))}


@pytest.mark.parametrize("folder", MANUALS)
def test_the_main_content_of_a_manual_has_every_paragraph_and_listing(tiptoe, web, folder):
    bodies = crawl_manual(tiptoe, web, folder)
    rows = export_by_path(tiptoe, "text", "--main-content")
    texts = {path: letters(row["text"] or "") for path, row in rows.items()}
    assert len(bodies) > 400
    assert [(path, part) for path, body in bodies.items() for part in body.paragraphs + body.listings
            if letters(part) not in texts[path]] == []
    assert sum("Previous topic" in (row["text"] or "") for row in rows.values()) < len(rows) / 50


@pytest.mark.parametrize("folder", MANUALS)
def test_rendered_markdown_has_the_words_code_and_links_of_its_page(tiptoe, web, folder):
    bodies = crawl_manual(tiptoe, web, folder, step=4)
    rows = export_by_path(tiptoe, "markdown")
    for path, body in bodies.items():
        rendered = Reading(subprocess.check_output(["cmark-gfm", "-e", "table", "-e", "strikethrough"],
                                                   input=rows[path]["markdown"], text=True))
        shown = "".join("".join(rendered.text).split())
        assert [part for part in body.paragraphs + body.listings
                if "".join(part.split()).replace("^", "") not in shown.replace("^", "")] == [], path
        assert sorted(targets(body, web.url(path)) - targets(rendered, web.url(path))) == [], path


def test_tables_with_paragraphs_stay_tables_and_notes_are_no_headings(tiptoe, web):
    crawl_pages(tiptoe, web, {"/": pathlib.Path(next(iter(MANUALS)), "functions-math.html").read_text()})
    markdown = tiptoe.rows("--fields", "markdown", "--main-content")[0]["markdown"]
    assert re.search(r"^\| .*`abs`.*Absolute value.*17\.4.* \|$", markdown, re.M)
    assert "Note" in markdown and not re.search("^#+ Note", markdown, re.M)


def test_comments_and_teasers_are_not_the_article(tiptoe, web):
    teasers = "".join(f"<div class=teaser><a href=/{n}><img src={n}.jpg><h3>Other story {n}</h3></a></div>"
                      for n in range(6))
    comments = "".join(f"<li class=comment><b>reader{n}</b> says:<p>I do not agree, {n} times.</p><a href=#r>Reply</a>"
                       for n in range(6))
    crawl_pages(tiptoe, web, {"/": f"<title>Tides</title><div class=cookie-banner>Accept cookies</div><article>"
                                   f"<h1>Tides</h1><div class=entry-content>{PROSE}</div></article><div class=related>"
                                   f"{teasers}</div><div id=comments><h2>6 comments</h2><ol>{comments}</ol></div>"})
    words = collections.Counter(tiptoe.rows("--main-content")[0]["text"].split())
    assert (words["Tides"], words["harbour"], words["Other"], words["agree,"], words["Accept"]) == (1, 6, 0, 0, 0)


def test_bylines_are_found_and_never_guessed(tiptoe, web):
    item = ('<script type=application/ld+json>{"@graph":[{"@type":"Person","@id":"#w","name":"The Editor"},{"@type":'
            '"NewsArticle","author":{"@id":"#w"},"datePublished":"2021-03-04T05:06:07+01:00"}]}</script>')
    crawl_pages(tiptoe, web, {
        "/items": f"<title>Why tides turn | Harbour News</title>{item}<h1>Why tides turn</h1>{PROSE}",
        "/text": f"<title>Spring tides</title><h1>Spring tides</h1><p>By The Pilot<p>March 3rd, 2021{PROSE}",
        "/site": f"<title>Neap tides are the weakest - Harbour News</title><h1>Harbour News</h1>{PROSE}",
        "/none": f"<meta name=date content=2023-02-29>{PROSE}<footer>Copyright 2020-01-02</footer>"})
    rows = export_by_path(tiptoe, "headline,author,published")
    assert {path: (row["headline"], row["author"], row["published"]) for path, row in rows.items()} == {
        "/items": ("Why tides turn", "The Editor", "2021-03-04T05:06:07+01:00"),
        "/text": ("Spring tides", "The Pilot", "2021-03-03"),
        "/site": ("Neap tides are the weakest", None, None), "/none": (None, None, None)}


def test_the_name_of_a_site_is_no_headline(tiptoe, web):
    site = "<meta property=og:site_name content='The Harbour Handbook'>"
    crawl_pages(tiptoe, web, {
        "/permalink": f"<title>Knots — The Harbour Handbook</title><h1>Knots<a href=#knots>¶</a></h1>{PROSE}",
        "/no-heading": f"<title>Knots | The Harbour Handbook</title>{site}{PROSE}",
        "/site-first": f"<title>The Harbour Handbook | Knots</title>{site}{PROSE}",
        "/one-title": f"<title>The Harbour Handbook</title>{site}<h1>Knots</h1>{PROSE}"})
    assert [row["headline"] for row in export_by_path(tiptoe, "headline").values()] == ["Knots"] * 4


def test_an_encoding_that_is_missing_or_cannot_be_right_is_found(tiptoe, web):
    words = "Прилив приходит дважды в день, и лодки в гавани поднимаются вместе с ним до самого вечера. " * 4
    utf8 = {"Content-Type": "text/html; charset=utf-8"}
    crawl_pages(tiptoe, web, {"/none": (200, {"Content-Type": "text/html"}, f"<p>{words}".encode("koi8-r")),
                              "/wrong": (200, utf8, f"<p>{words}".encode("cp1251")),
                              "/meta": (200, utf8, f"<meta charset=ibm866><p>{words}".encode("cp866")),
                              "/stray": (200, utf8, f"<p>{words}<!--".encode() + b"\xff-->")})
    assert [row["text"] for row in export_by_path(tiptoe, "text").values()] == [words.strip()] * 4


def test_deep_nesting_is_flattened(tiptoe, web):
    openings = ["<ul><li>", "<div>", "<b><p>", "<table><td>", "<blockquote>"]
    crawl_pages(tiptoe, web, {f"/{n}": f"{opening}word " * 20000 for n, opening in enumerate(openings)})
    for row in export_by_path(tiptoe, "text,markdown").values():
        assert row["text"].count("word") == row["markdown"].count("word") == 20000


def anonymous_bytes(pid):
    """Of a process and its descendants."""
    try:
        own = re.search(r"RssAnon:\s*(\d+)", pathlib.Path(f"/proc/{pid}/status").read_text())
        children = [child for file in pathlib.Path(f"/proc/{pid}/task").glob("*/children")
                    for child in file.read_text().split()]
    except OSError:
        return 0
    return (int(own[1]) * 1024 if own else 0) + sum(map(anonymous_bytes, children))


def test_an_export_of_huge_tables_keeps_to_its_memory(tiptoe, web):
    crawl_pages(tiptoe, web, {f"/{n}": "<table>" + f"<tr><td>{n}<td>ab</td><td>c" * 600_000 for n in range(4)})
    export, peak = subprocess.Popen([TIPTOE, "export", "--fields", "text,markdown,text_error", "--main-content",
                                     "--threads", "8", "--output", "rows.jsonl"]), 0
    while export.poll() is None:
        peak = max(peak, anonymous_bytes(export.pid))
        time.sleep(0.005)
    assert export.returncode == 0 and pathlib.Path("rows.jsonl").read_text().count('"text_error":null') == 4
    assert peak < 512 << 20 or b"__sanitizer" in pathlib.Path(TIPTOE).read_bytes()  # Those keep freed memory.
    assert {row["text_error"] for row in tiptoe.rows("--memory", "64M")} == {"it is too large for --memory"}
