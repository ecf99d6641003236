"""Links that wait in piles, budgets of bytes and domains, and patterns that may have no end."""
import json
import pathlib
import random

import pytest
from conftest import page, tree, wait_for


def wide_web(web, hosts, pages):
    """Each page links to forty of all the others."""
    def reply(request):
        choice = random.Random(request.headers["Host"].split(":")[0] + request.path)
        links = [web.url(f"/{choice.randrange(pages)}", f"h{choice.randrange(hosts)}.test") for _ in range(40)]
        return page(request.headers["Host"] + request.path, *links)
    web.pages = {"/robots.txt": None, "*": reply}


def urls_in(tiptoe, kind, *options):
    return [row["url"] for row in tiptoe.rows("--format", kind, *options)]


def test_links_that_a_kill_leaves_in_piles_are_counted_explained_and_exported(tiptoe, web):
    wide_web(web, 3000, 1000)
    crawl = tiptoe.start(web.url(), "--scope", "any", "--exclude", "/9..$", "--memory", "64M")
    wait_for(lambda: len(web.hits) > 10 and tiptoe.status()["fetched"] > 2000, 200)
    crawl.kill()
    crawl.wait()
    tiptoe("verify")
    fetched = {row["url"] for row in tiptoe.rows("--fields", "url")}
    queued, skipped = urls_in(tiptoe, "queued"), urls_in(tiptoe, "skipped")
    links = {link["url"] for row in tiptoe.rows("--fields", "links") for link in row["links"]}
    assert sorted([*fetched, *queued, *skipped]) == sorted(links | {web.url()})
    assert tiptoe.status()["queued"] == pytest.approx(len(queued), rel=0.01)
    assert all("queued" in tiptoe("explain", url).stdout for url in queued[::len(queued) // 10] + queued[-3:])
    assert all("/9..$" in tiptoe("explain", url).stdout for url in skipped[-3:])
    tiptoe("compact")
    assert sorted(urls_in(tiptoe, "queued")) == sorted(queued)


def test_a_domains_budget_covers_its_subdomains_and_can_be_raised(tiptoe, web):
    web.pages = {"*": tree(10)}
    seeds = [web.url(host=host) for host in ("a.big.test", "b.big.test", "big.test", "small.test")]
    for most in (7, 12):
        tiptoe.crawl(*seeds, "--max-domain-pages", most)
        urls = [row["url"] for row in tiptoe.rows("--fields", "url")]
        assert sum("big.test" in url for url in urls) == most and sum("small" in url for url in urls) == min(most, 10)


@pytest.mark.parametrize("option, hosts", [("--max-bytes", 1), ("--max-host-bytes", 2)])
def test_a_budget_of_bytes_stops_within_a_few_pages_and_can_be_raised_live(tiptoe, web, option, hosts):
    web.pages = {"*": tree(50, padding=5000)}
    seeds = [web.url(host="a.test"), web.url(host="b.test")]
    assert option in tiptoe.crawl(*seeds, option, 100_000).stderr
    assert 9 * hosts <= len(tiptoe.rows("--fields", "url")) <= 11 * hosts + 1
    tiptoe.start("--stay")
    wait_for(pathlib.Path("tiptoe-crawl/control.sock").exists)
    tiptoe("set", option[2:], "none")
    wait_for(lambda: tiptoe.status()["fetched"] == 100)


def test_pages_that_only_lead_to_more_of_their_kind_are_named_and_not_cut(tiptoe, web):
    web.pages = {"/robots.txt": None,
                 "*": lambda r: page(r.path, f"/list?page={int(r.path.partition('=')[2] or 0) + 1}")}
    summary = tiptoe.crawl(web.url(), "--max-pages", 120).stderr
    assert "/list?page=" in summary and "/list?page=" in tiptoe("status").stdout
    assert tiptoe.status()["fetched"] == 120


def test_an_application_and_the_versions_of_a_manual_are_no_traps(tiptoe, web):
    links = [f"/index.php?option=com_{kind}&view={kind}&id={n}" for kind in "abc" for n in range(200)]
    links += [f"/index.php?option=com_a&view=a&{name}=1" for name in ("layout", "Itemid", "format", "tmpl")]
    contents = page("Manual", "install.html", "/docs/v1/", "/docs/v2/")
    web.pages = {"/robots.txt": None, "/": page("Home", "/docs/", *links[::-1]),
                 "*": lambda request: contents if request.path.endswith("/") else page(request.path)}
    tiptoe.crawl(web.url())
    assert tiptoe.status()["skipped"] == {}


def test_the_time_needed_counts_the_robots_txt_that_are_yet_to_come(tiptoe, web):
    def robots(request):
        host = request.headers["Host"].partition(":")[0]
        return "" if host == "hub.test" else (301, {"Location": web.url(f"/of/{host}", "hub.test")}, "")

    def is_steady():
        return 0 < json.loads(tiptoe("status", "--json", code=None).stdout or "{}").get("rate", 0) <= 2.1

    web.pages = {"/robots.txt": robots, "*": lambda _: "User-agent: *"}
    tiptoe.start("--delay", 1, *[web.url(host=f"h{n}.test") for n in range(150)])
    wait_for(lambda: len(web.hits) > 150 and is_steady())
    status = tiptoe.status()
    assert status["limited_by"] == "delay" and status["time_needed"] > 0.8 * status["queued"] > 0
