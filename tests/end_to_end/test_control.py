"""Steering a running crawl, from the command line and from the dashboard."""
import json
import os
import subprocess
import time
import urllib.error
import urllib.request

import pytest
from conftest import TIPTOE, free_port, page, tree, wait_for
from selenium.webdriver.common.by import By


def asked(web, host):
    return sum(hit.host == host for hit in web.hits)


def assert_only_b_moves(web):
    time.sleep(1)
    a, b = asked(web, "a.test"), asked(web, "b.test")
    wait_for(lambda: asked(web, "b.test") > b + 10)
    assert asked(web, "a.test") == a


@pytest.fixture
def dashboard(tiptoe, web):
    web.pages = {"/1": page("<img src=x onerror=alert(1)>"), "*": tree(100_000)}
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
    add = urllib.request.Request(dashboard + "/api/control", b'{"do": "add", "url": "c.test"}',
                                 {"Content-Type": "application/json"})
    for request in (dashboard + "/api/changes?since=1h", dashboard + "/api/hosts?sort=x", add):
        with pytest.raises(urllib.error.HTTPError, match="400"):
            urllib.request.urlopen(request)


def test_api_and_metrics(dashboard):
    wait_for(lambda: json.load(urllib.request.urlopen(dashboard + "/api/status"))["fetched"])
    subprocess.run(["promtool", "check", "metrics"], input=urllib.request.urlopen(dashboard + "/metrics").read(),
                   check=True)
    for headers in ({"Origin": "http://other.test"}, {"Host": "other.test"}):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(urllib.request.Request(dashboard + "/api/control", b"{}", headers))


def test_the_dashboard_in_a_browser(web, dashboard, browser):
    def text(name):
        return browser.execute_script("return document.getElementById(arguments[0])?.textContent ?? ''", name)
    browser.get(dashboard)
    first = wait_for(lambda: text("figure-fetched"))
    wait_for(lambda: text("figure-fetched") != first)
    browser.find_element(By.LINK_TEXT, "Hosts").click()
    wait_for(lambda: browser.execute_script("""
        const row = [...document.querySelectorAll('#host-table tr')].find(r => r.innerText.includes('a.test'));
        const button = [...row?.querySelectorAll('button') ?? []].find(b => b.innerText == 'Pause');
        button?.click();
        return Boolean(button);"""))
    assert_only_b_moves(web)
    browser.find_element(By.ID, "explain-url").send_keys(web.url("/1") + "\n")
    assert wait_for(lambda: text("page-title")) == "<img src=x onerror=alert(1)>"
    assert not browser.find_elements(By.CSS_SELECTOR, "img[src=x]")
