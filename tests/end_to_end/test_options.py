"""Signals, what servers ask for, and the options that bound a run."""
import json
import pathlib
import re
import signal
import threading
import time

import pytest
from conftest import Web, page, tree, wait_for


def times_of(web, path):
    return [hit.at for hit in web.hits if hit.path == path]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stores_what_is_in_flight(tiptoe, web, stop):
    may_answer = threading.Event()
    web.pages = {"/1": lambda _: may_answer.wait(60) and page("Slow"), "*": tree(3)}
    crawl = tiptoe.start(web.url(), "--delay", 0.5)
    wait_for(lambda: times_of(web, "/1"))
    crawl.send_signal(stop)
    may_answer.set()
    assert crawl.wait(60) == 128 + stop
    assert [row["url"] for row in tiptoe.rows()] == [web.url(), web.url("/1")]
    tiptoe.crawl()
    assert [hit.path for hit in web.hits] == ["/robots.txt", "/", "/1", "/2"]


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_holds_for_the_whole_host(tiptoe, web, status):
    web.pages = {"/1": lambda _: page("One") if len(times_of(web, "/1")) > 1 else (status, {"Retry-After": "3"}, ""),
                 "*": tree(3)}
    tiptoe.crawl(web.url())
    refused = times_of(web, "/1")[0]
    assert min(hit.at for hit in web.hits if hit.at > refused) >= refused + 3 and len(tiptoe.rows()) == 3


def test_a_redirected_robots_txt_rules_the_host_that_was_asked(tiptoe, web):
    web.pages = {"/robots.txt": (301, {"Location": web.url("/rules", "b.test")}, ""),
                 "/rules": "User-agent: *\nDisallow: /2", "*": tree(3)}
    tiptoe.crawl(web.url())
    assert [hit.path for hit in web.hits if hit.host == "a.test"] == ["/robots.txt", "/", "/1"]
    assert "Disallow: /2" in tiptoe("explain", web.url("/2")).stdout


def test_types_choose_what_is_kept_and_can_be_widened(tiptoe, web):
    web.pages = {"/": page("Home", "/a.png", "/a.txt"), "/a.png": (200, {"Content-Type": "image/png"}, "image"),
                 "/a.txt": (200, {"Content-Type": "text/plain"}, "text")}
    tiptoe.crawl(web.url(), "--types", "text/html,image/*")
    assert [row["content_type"] for row in tiptoe.rows()] == ["text/html", "image/png"]
    assert [(row["url"], row["reason"]) for row in tiptoe.rows("--format", "skipped")] == [(web.url("/a.txt"), "type")]
    tiptoe.crawl("--types", "all")
    assert tiptoe("cat", web.url("/a.txt")).stdout == "text"


def test_a_page_that_turns_into_an_unwanted_type_is_gone(tiptoe, web):
    web.pages = {"/": page("Home", "/a"), "/a": page("A")}
    tiptoe.crawl(web.url())
    web.pages["/a"] = 200, {"Content-Type": "video/mp4"}, "film"
    tiptoe("recrawl")
    assert [row["url"] for row in tiptoe.rows()] == [web.url()] and tiptoe.rows("--since", 0)[-1]["change"] == "gone"
    tiptoe.crawl("--types", "all")
    tiptoe("verify")
    assert tiptoe("cat", web.url("/a")).stdout == "film"


def test_max_time_ends_each_run(tiptoe, web):
    web.pages = {"*": tree(10**9)}
    began = time.monotonic()
    assert "Stopped at --max-time" in tiptoe.crawl(web.url(), "--max-time", 1, "--delay", 0.05).stderr
    assert time.monotonic() - began >= 1 and web.hits[-1].at - web.hits[0].at < 2 and tiptoe.status()["queued"]


def test_bandwidth_caps_the_bytes_of_all_hosts_together(tiptoe, web):
    web.pages = {"*": tree(5, padding=25_000)}
    tiptoe.crawl(*[web.url(host=f"h{n}.test") for n in range(4)], "--bandwidth", "200K")
    # The last round's replies are paid for after it, and a second's worth may come at once.
    assert web.hits[-1].at - web.hits[0].at >= 16 * 50_000 / 204_800 - 1 and len(tiptoe.rows()) == 20


def test_memory_bounds_the_hosts_at_work(tiptoe, web):
    def most_at_once(memory):
        may_answer, web.hits = threading.Event(), []
        web.pages = {"*": lambda _: may_answer.wait(60) and None}
        crawl = tiptoe.start("seeds", "--memory", memory, "--dir", memory)
        wait_for(lambda: len(web.hits) >= 100 and (len(web.hits), time.sleep(1))[0] == len(web.hits))
        crawl.kill()
        may_answer.set()
        return len(web.hits)
    pathlib.Path("seeds").write_text("\n".join(web.url(host=f"h{n}.test") for n in range(400)))
    assert most_at_once("64M") < 300 < most_at_once("512M")


@pytest.mark.parametrize("variables, is_used", [
    ("http_proxy={}", True), ("https_proxy={}", False), ("ALL_PROXY={}", True),
    ("http_proxy={} no_proxy=127.0.0.1", False), ("http_proxy={} NO_PROXY=*", False)])
def test_the_proxy_variables(tiptoe, web, variables, is_used):
    with Web() as proxy:
        web.pages, proxy.pages = {"/": page("Direct")}, {web.url(host="127.0.0.1"): page("Proxied")}
        tiptoe.crawl(web.url(host="127.0.0.1"), under=["env", *variables.format(proxy.url("", "127.0.0.1")).split()])
        proxy.shutdown()
    assert tiptoe.rows()[0]["title"] == ("Proxied" if is_used else "Direct")


def test_the_other_kinds_of_alert(tiptoe, web):
    def events():
        return [alert["event"] for hit in web.hits if hit.path == "/hook" for alert in json.loads(hit.body)["alerts"]]
    web.pages = {"/hook": "", "/": page("Home")}
    pathlib.Path("watch.ini").write_text(f"[channel hook]\nurl = {web.url('/hook', '127.0.0.1')}\nevery = 0\n"
                                         "[alert all]\non = finished, markup, failed\nchannel = hook\n")
    tiptoe.crawl(web.url(), "--config", "watch.ini")
    web.pages["/"] += "<!-- again -->"
    tiptoe("recrawl", "--config", "watch.ini")
    assert sorted(events()) == ["finished", "finished", "markup"]
    web.pages = {"/hook": "", "*": tree(200, padding=20000)}
    tiptoe("recrawl", "--config", "watch.ini", under=["bash", "-c", 'ulimit -f 2000; exec "$@"', "bash"], code=1)
    assert events()[-1] == "failed"


def test_help_puts_the_usual_options_first_and_lists_each_once(tiptoe):
    text = tiptoe("crawl", "--help").stdout
    options = re.findall(r"^  (--[a-z-]+)", text, re.M)
    assert len(options) == len(set(options)) and text.index("--max-pages N") < text.index("Manners:")


def test_a_hosts_budget_is_exact_at_full_speed(tiptoe, nginx):
    pathlib.Path("site/index.html").write_text(page("Home", *range(3000)))
    for n in range(3000):
        pathlib.Path(f"site/{n}").write_text(page(n))
    tiptoe.crawl(nginx, "--ca-file", "cert.pem", "--max-host-pages", 1500)
    assert tiptoe.status()["pages"] == 1500
