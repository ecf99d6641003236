"""A mistake, or a crawl that falls short, ends in a message that says what to do next."""
import pathlib

import pytest
from conftest import page, tree


@pytest.mark.parametrize("arguments, code, advice", [
    (["crawl", "--dealy", "1"], 2, "--delay"),
    (["crawl", "-o", "x"], 2, "tiptoe export"),
    (["exprot"], 2, "export"),
    (["status", "--dir", "nowhere"], 1, "nowhere"),
    (["crawl", "a.test", "--ignore-robots", "*"], 2, "ignore-robots"),
    (["serve", "9000"], 2, "--listen"),
    (["export", "--format", "md"], 2, "markdown"),
    (["export", "--format", "markdown"], 2, "--output"),
    (["export", "--output", "."], 2, "--format markdown"),
    (["export", "--format", "skipped", "--status", "404"], 2, "--match"),
])
def test_a_mistake_is_named(tiptoe, arguments, code, advice):
    assert advice in tiptoe(*arguments, code=code).stderr


@pytest.mark.parametrize("pages, code, advice", [
    ({"/robots.txt": "User-agent: *\nDisallow: /"}, 1, "--ignore-robots"),
    ({"/": (401, {}, "")}, 1, "--user"),
    ({"/": "<div id=app></div><script src=app.js></script>"}, 0, "--render auto"),
    ({"/": page("Home", "/gone")}, 0, "tiptoe report"),
])
def test_a_site_that_gives_little_is_explained(tiptoe, web, pages, code, advice):
    web.pages = pages
    assert advice in tiptoe.crawl(web.url(), code=code).stderr


def test_the_advised_command_carries_on(tiptoe, web):
    web.pages = {"*": tree(9)}
    pathlib.Path("my.ini").write_text("[crawl]\nretries = 1\n")
    said = tiptoe.crawl(web.url(), "--max-host-pages", 1, "--config", "my.ini").stderr
    assert "holds 1 page (" in said and "tiptoe crawl --config my.ini --max-host-pages" in said and "retry" not in said
    assert "adding to a crawl" in tiptoe.crawl(web.url(host="b.test")).stderr
    assert "spelling" in tiptoe("block", "a.tset").stderr and "spelling" not in tiptoe("block", "a.test").stderr


def test_a_circle_of_redirects_is_a_broken_link(tiptoe, web):
    web.pages = {"/": page("Home", "/loop"), "/loop": (302, {"Location": "/loop"}, "")}
    tiptoe.crawl(web.url())
    assert f"{web.url('/loop')}: its redirects go round in a circle\n    on {web.url()}" in tiptoe("report").stdout
    assert "circle" in tiptoe("explain", web.url("/loop")).stdout


def test_an_export_says_what_it_wrote_and_what_it_lacks(tiptoe, web):
    web.pages = {"/": page("Home")}
    tiptoe.crawl(web.url())
    assert "--assets" in tiptoe("export", "-o", "a.wacz").stderr
    assert tiptoe("export", "--format", "markdown", "-o", "notes").stderr == "tiptoe: wrote 1 URL to notes\n"


def test_a_login_that_add_was_given_can_be_given_again(tiptoe, web):
    web.pages = {"/": lambda request: page(request.headers["Authorization"])}
    tiptoe("add", web.url(), "--bearer", "s3cret")
    tiptoe.crawl(web.url(), "--bearer", "s3cret")
    assert tiptoe.rows()[0]["title"] == "Bearer s3cret"


def test_a_filter_in_a_settings_file_does_not_widen_a_block(tiptoe):
    pathlib.Path("my.ini").write_text("[crawl]\nmatch = /news/\n")
    tiptoe("add", "a.test")
    tiptoe("block", "a.test", "--config", "my.ini")
    assert "news" not in tiptoe("config").stdout
