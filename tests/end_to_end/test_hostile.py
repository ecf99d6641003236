"""A hostile server costs only its own pages."""
import gzip
import time

import pytest
from conftest import page


def endless(start, piece, pause=0):
    def reply(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n" + start)
        while True:
            request.wfile.write(piece)
            time.sleep(pause)
    return reply


@pytest.mark.parametrize("reply, error", [
    (endless(b"\r\n", b"x" * 65536), "too-large"),
    (endless(b"\r\n", b"x", 0.1), "timeout"),
    (endless(b"", b"X-More: " + b"x" * 1000 + b"\r\n"), "too-large"),
    (endless(b"X-Drip: ", b"x", 0.1), "timeout"),
    ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(50_000_000), 1)), "too-large"),
], ids=["body", "dripping body", "headers", "dripping header", "bomb"])
def test_a_reply_without_end(tiptoe, web, reply, error):
    web.pages = {"/": page("Home", "/bad", "/good"), "/bad": reply, "/good": page("Good")}
    tiptoe.crawl(web.url(), "--timeout", 3, "--retries", 0, "--max-size", "1M")
    assert [row["error"] for row in tiptoe.rows("--all", "--fields", "error")] == [None, error, None]


def test_a_page_with_a_million_links(tiptoe, web):
    web.pages = {"/": "".join(f"<a href={n:x}>" for n in range(1_000_000))}
    tiptoe.crawl(web.url(), "--max-pages", 1)
    assert tiptoe.status()["queued"] == 500_000


def test_redirects_to_other_schemes_are_not_followed(tiptoe, web):
    web.pages = {"/": page("Home", "/file", "/ftp"), "/file": (302, {"Location": "file:///dev/null"}, ""),
                 "/ftp": (302, {"Location": f"ftp://a.test:{web.server_port}/"}, "")}
    tiptoe.crawl(web.url(), "--scope", "any")
    assert [row["status"] for row in tiptoe.rows("--all")] == [200, 302, 302]


def test_endless_subdomains_come_to_an_end(tiptoe, web):
    def reply(request):
        n = int(request.headers["Host"].split(".")[0][1:])
        return page(n, *[web.url(host=f"n{10 * n + more}.a.test") for more in range(1, 11)])
    web.pages = {"/": reply}
    tiptoe.crawl(web.url(host="n0.a.test"), "--scope", "domain")
    assert "trap-hosts" in {row["reason"] for row in tiptoe.rows("--format", "skipped")}


def test_control_characters_never_reach_the_terminal(tiptoe, web):
    web.pages = {"/robots.txt": "User-agent: *\nDisallow: /no\x1b[2J", "/": page("\x1b[2J", "/no\x1b[2J", "/\x07x")}
    shown = tiptoe.crawl(web.url()).stderr + tiptoe("explain", web.url("/no%1B[2J")).stdout
    shown += "".join(tiptoe(command).stdout for command in ("status", "report", "export", "changes"))
    assert "Disallow" in shown and "\x1b" not in shown and "\x07" not in shown


def test_a_page_that_kills_the_parser_is_still_exported(tiptoe, web):
    web.pages = {"/": page("Home", "/bad", "/good"), "/bad": "Words<table><svg><desc><![CDATA[x]]>x",
                 "/good": page("Good")}
    tiptoe.crawl(web.url())
    assert [(row["title"], row["text_error"]) for row in tiptoe.rows()] == [
        ("Home", None), (None, None), ("Good", None)]
    assert tiptoe.rows()[1]["text"] == "Words"
