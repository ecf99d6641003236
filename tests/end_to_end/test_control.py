"""Steering a running crawl, from the command line and through the API."""
import json
import os
import subprocess
import time
import urllib.error
import urllib.request

import pytest
from conftest import TIPTOE, free_port, page, tree, wait_for


def asked(web, host):
    return sum(hit.host == host for hit in web.hits)


def assert_only_b_moves(web):
    time.sleep(1)
    a, b = asked(web, "a.test"), asked(web, "b.test")
    wait_for(lambda: asked(web, "b.test") > b + 10)
    assert asked(web, "a.test") == a


@pytest.fixture
def dashboard(tiptoe, web):
    web.pages = {"*": tree(100_000)}
    port = free_port()
    tiptoe.start(web.url(), web.url(host="b.test"), "--delay", 0.05, "--serve", port)
    wait_for(lambda: len(web.hits) > 20)
    return f"http://127.0.0.1:{port}"


def test_pause_block_add_and_stop(tiptoe, web, dashboard):
    assert os.stat("tiptoe-crawl/control.sock").st_mode & 0o077 == 0
    for halt, undo in (("pause", "resume"), ("block", "unblock")):
        tiptoe(halt, "a.test")
        assert_only_b_moves(web)
        before = asked(web, "a.test")
        tiptoe(undo, "a.test")
        wait_for(lambda: asked(web, "a.test") > before)
    tiptoe("add", web.url(host="c.test"))
    wait_for(lambda: asked(web, "c.test"))
    tiptoe("recrawl", "--retries", 7)
    tiptoe("set", "delay", 3)
    tiptoe("stop")
    tiptoe.started[0].wait(30)
    assert "delay = 3" in tiptoe("config").stdout and "retries = 7" in tiptoe("config").stdout


def test_status_can_be_watched(tiptoe, dashboard):
    watcher = tiptoe.start_program(TIPTOE, "status", "--watch", "--json", stdout=subprocess.PIPE)
    first = json.loads(watcher.stdout.readline())
    wait_for(lambda: json.loads(watcher.stdout.readline())["fetched"] > first["fetched"])


def test_with_a_token_the_dashboard_works_behind_a_proxy(tiptoe):
    port = free_port()
    tiptoe("add", "a.test")
    tiptoe.start_program(TIPTOE, "serve", "--listen", port, "--token", "long-s3cret", port=port)
    headers = {"Host": "crawl.test", "Origin": "https://crawl.test", "Content-Type": "application/json"}
    pause = urllib.request.Request(f"http://127.0.0.1:{port}/api/control", b'{"do": "pause"}', headers)
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(pause)
    pause.add_header("Authorization", "Bearer long-s3cret")
    urllib.request.urlopen(pause)
    assert tiptoe.status()["paused"]


def test_the_api_refuses_what_it_does_not_understand(dashboard):
    orders = [urllib.request.Request(dashboard + "/api/control", json.dumps(order).encode(),
                                     {"Content-Type": "application/json"})
              for order in ({"do": "add", "url": "c.test"}, {"do": "block", "patterns": [""]},
                            {"do": "set", "hosts": ["a.test"], "values": {"delay": "0"}})]
    for request in (dashboard + "/api/changes?since=1h", dashboard + "/api/hosts?sort=x", *orders):
        with pytest.raises(urllib.error.HTTPError, match="400"):
            urllib.request.urlopen(request)


def test_api_and_metrics(dashboard):
    wait_for(lambda: json.load(urllib.request.urlopen(dashboard + "/api/status"))["fetched"])
    subprocess.run(["promtool", "check", "metrics"], input=urllib.request.urlopen(dashboard + "/metrics").read(),
                   check=True)
    for headers in ({"Origin": "http://other.test"}, {"Host": "other.test"}):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(urllib.request.Request(dashboard + "/api/control", b"{}", headers))


def test_the_feed_resumes_before_its_first_event(tiptoe, web):
    web.pages, port = {"*": tree(3)}, free_port()
    tiptoe.crawl(web.url(), "--max-pages", 1)
    tiptoe.start_program(TIPTOE, "serve", "--listen", port, port=port)

    def first_line(start, **headers):
        request = urllib.request.Request(f"http://127.0.0.1:{port}/api/changes/events", headers=headers)
        with urllib.request.urlopen(request, timeout=60) as stream:
            return next(line for line in stream if line.startswith(start))[len(start):].strip()
    place = first_line(b"id:")
    tiptoe.crawl("--max-pages", 2)
    assert json.loads(first_line(b"data:", **{"Last-Event-ID": place}))["url"] == web.url("/1")


def test_status_and_explain_say_what_holds_a_crawl_back(tiptoe, web):
    web.pages = {"*": tree(9)}
    tiptoe.start(web.url(), "--max-pages", 1, "--stay")
    wait_for(lambda: "running, and has reached --max-pages" in tiptoe("status", code=None).stdout)
    assert not tiptoe.status()["time_needed"]
    for order, words in (("pause", "is paused"), ("block", "blocked")):
        tiptoe(order, "a.test")
        assert words in tiptoe("explain", web.url("/1")).stdout
    assert "no such block" in tiptoe("unblock", "b.test").stderr


def test_a_download_takes_the_options_of_export_and_no_others(tiptoe, web):
    web.pages, port = {"/": page("Home", "/a", text="red wine"), "/a": page("A", text="wine, red")}, free_port()
    tiptoe.crawl(web.url())
    tiptoe.start_program(TIPTOE, "serve", "--listen", port, port=port)
    address = f"http://127.0.0.1:{port}/api/export?"
    assert json.load(urllib.request.urlopen(address + "fields=title&main-content&contains=%22red+wine%22")) == {
        "title": "Home"}
    for wrong in ("contain=wine", "output=file", "format=mirror"):
        with pytest.raises(urllib.error.HTTPError, match="400"):
            urllib.request.urlopen(address + wrong)
