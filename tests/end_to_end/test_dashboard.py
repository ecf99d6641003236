"""The dashboard in a browser, as an operator uses it: by keyboard, on a desk and on a phone."""
import json
import pathlib
import random
import re
import urllib.request
import zipfile

import pytest
from conftest import TIPTOE, free_port, make_certificate, page, tree, wait_for
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

TOKEN = "long-s3cret"


class Operator:
    def __init__(self, browser, width):
        self.browser, self.width, self.port = browser, width, free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500})

    def open(self, view):
        self.browser.get(self.url + "#" + view)

    def texts(self, selector):
        return self.browser.execute_script("""return [...document.querySelectorAll(arguments[0])]
            .filter(e => e.checkVisibility()).map(e => e.innerText)""", selector)

    def sees(self, selector, words):
        return wait_for(lambda: [text for text in self.texts(selector) if words in text])[0]

    def column(self, table):
        return self.texts(f"#{table}-table tbody td:first-child")

    def keys(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def focus(self, selector, words=""):
        """It must be on the screen without scrolling sideways."""
        right = wait_for(lambda: self.browser.execute_script("""
            const found = [...document.querySelectorAll(arguments[0])]
                .find(e => e.checkVisibility() && e.textContent.includes(arguments[1]));
            found?.focus();
            found?.select?.();
            return found && found.getBoundingClientRect().right + scrollX + (found.closest('.scroll')?.scrollLeft ?? 0);
            """, selector, words))
        assert right <= self.width

    def enter(self, selector, *keys, words=""):
        self.focus(selector, words)
        self.keys(*keys, Keys.ENTER)


@pytest.fixture(params=[1280, 390])
def operator(browser, request):
    return Operator(browser, request.param)


@pytest.fixture
def phone(browser):
    return Operator(browser, 390)


def serve(tiptoe, operator, *options):
    return tiptoe.start_program(TIPTOE, "serve", "--listen", operator.port, *options, port=operator.port)


def start(tiptoe, web, operator, *options):
    web.pages = {"/robots.txt": "User-agent: *\nDisallow: /private", "*": tree(100_000)}
    crawl = tiptoe.start(web.url(), web.url(host="b.test"), "--delay", 0.05, "--serve", operator.port, *options)
    wait_for(lambda: len(web.hits) > 10)
    return crawl


def test_an_action_stays_on_its_host_while_the_figures_change(tiptoe, web, operator):
    start(tiptoe, web, operator)
    tiptoe("pause", "a.test")
    operator.open("hosts")
    operator.sees("#host-table tr[data-key='a.test']", "paused")
    wait_for(lambda: tiptoe.status()["busiest"][0]["queued"] > tiptoe.status()["parked"][0]["queued"] + 5)
    operator.enter("#host-filter button")
    wait_for(lambda: operator.column("host") == ["b.test", "a.test"])
    tiptoe("resume", "a.test")
    operator.enter("[aria-label='Pause b.test']")
    operator.browser.execute_script("getSelection().selectAllChildren(document.querySelector('#host-table td'))")

    def queues():
        return [int(n) for n in operator.texts("#host-table td[data-title=Queued]")]
    wait_for(lambda: queues()[1] > queues()[0])
    assert operator.column("host") == ["b.test", "a.test"]
    assert operator.browser.execute_script("return getSelection().toString().trim()") == "b.test"
    operator.keys(Keys.ENTER)
    operator.sees("#toast", "b.test: resumed")
    assert "paused" not in tiptoe("config").stdout
    operator.keys(Keys.TAB, Keys.TAB, Keys.ENTER)
    operator.sees("#detail-title", "b.test")
    operator.keys("30", Keys.ENTER)
    operator.sees("#host-table tr[data-key='b.test']", "30 s")


def test_orders_get_the_real_answer_and_can_be_undone(tiptoe, web, operator):
    start(tiptoe, web, operator)
    operator.open("control")
    operator.enter("#block-form [name=host]", "c.tset")
    operator.sees("#toast.bad", "check the spelling")
    operator.focus("#add-form textarea")
    lines = [web.url(), "http://[", web.url("/private"), web.url(host="c.tset"), web.url(host="d.test")]
    operator.keys("\n".join(lines), Keys.TAB, Keys.ENTER)
    told = operator.sees("#toast.bad", "1 known already, 1 skipped")
    assert "'http://['" in told and re.search("/private.*robots", told) and re.search("c.tset.*skipped", told)
    wait_for(lambda: any(hit.host == "d.test" for hit in web.hits))
    assert operator.browser.find_element("name", "urls").get_property("value") == "http://["
    operator.enter("[aria-label='Undo blocked for c.tset']")
    operator.sees("#toast", "c.tset: unblocked")
    wait_for(lambda: "c.tset" not in operator.column("settings"))
    operator.enter("#block-form button", words="Unblock")
    operator.sees("#toast.bad", "no such block")
    operator.enter("#retry")
    operator.sees("#toast", "Queued 0 URLs again")


def test_the_states_are_true_to_the_end(tiptoe, web, phone):
    crawl = start(tiptoe, web, phone, "--stay")
    phone.open("hosts")
    phone.sees("#state", "running")
    phone.enter("#pause-all")
    wait_for(lambda: phone.texts("#host-table .badge") == ["waiting"] * 2)
    phone.sees("#state", "paused")
    phone.keys(Keys.ENTER)
    tiptoe("set", "max-pages", 1)
    phone.sees("#state", "budget spent")
    phone.open("overview")
    phone.sees("#limit", "reached its max-pages")
    tiptoe("set", "max-pages", "none")
    phone.sees("#limit", "needs about")
    tiptoe("stop")
    crawl.wait(60)
    phone.sees("#trouble", "does not answer")
    assert phone.texts("#state") == ["stopped"] and "needs about" not in phone.texts("#limit")[0]
    phone.open("pages")
    serve(tiptoe, phone)
    wait_for(lambda: phone.column("page") and not phone.texts("#trouble"))


def test_the_token_is_asked_for_and_goes_to_no_other_port_and_many_tabs_stall_nothing(tiptoe, web, phone):
    tiptoe("add", "a.test")
    server = serve(tiptoe, phone, "--token", TOKEN)
    phone.open("hosts")
    phone.sees("#token-cause", "needs a token")
    phone.keys(TOKEN, Keys.ENTER)
    wait_for(lambda: phone.column("host") == ["a.test"])
    for _ in range(7):
        phone.browser.switch_to.new_window("window")
        phone.open("overview")
        phone.sees("#state", "stopped")
    phone.browser.find_element("id", "pause-all").send_keys(Keys.ENTER)
    wait_for(lambda: tiptoe.status()["paused"])
    server.terminate()
    server.wait()
    serve(tiptoe, phone, "--token", "another-one")
    phone.sees("#token-cause", "may have been changed")
    phone.browser.get(phone.url + "?token=another-one")
    phone.sees("#state", "stopped")
    assert phone.browser.current_url == phone.url
    phone.browser.get(web.url(host="127.0.0.1"))
    assert web.hits and not any(hit.headers["Cookie"] or "another" in str(hit.headers) for hit in web.hits)


def test_long_lists_have_pages_and_filters(tiptoe, web, operator):
    names = sorted(f"a-very-long-common-start-{n}.test" for n in range(120))
    web.pages = {"/": lambda request: page(request.headers["Host"], "/gone")}
    tiptoe.crawl(*[web.url(host=name) for name in names])
    serve(tiptoe, operator)

    def read_all(table):
        rows = []
        while True:
            operator.sees(f"#{table}-table .pager", f"{len(rows) + 1} to ")
            rows += operator.column(table)
            if operator.texts(f"#{table}-table [aria-disabled=true]")[-1:] == ["Next"]:
                return rows
            operator.enter(f"#{table}-table .pager button", words="Next")

    operator.open("hosts")
    assert read_all("host") == names
    for typed, name in ((f"www.{names[7]}", names[7]), (web.url("/x?y", names[9]), names[9])):
        operator.enter("#host-search", typed)
        wait_for(lambda: operator.column("host") == [name])
    for view, table, path, field in (("changes", "change", "/", "match"), ("report", "report", "/gone", "search"),
                                     ("pages", "page", "/", "match")):
        operator.open(view)
        assert sorted(read_all(table)) == [web.url(path, name) for name in names]
        operator.enter(f"#{table}-filter [name={field}]", "start-77.")
        wait_for(lambda: operator.column(table) == [web.url(path, "a-very-long-common-start-77.test")])


def test_the_list_of_pages_tells_of_those_that_are_damaged(tiptoe, web, operator):
    noise = random.Random(1).randbytes(9000)
    web.pages = {"/": page("Home", "/a"), "/a": (200, {"Content-Type": "text/html"}, b"<title>A</title>" + noise)}
    tiptoe.crawl(web.url())
    data = pathlib.Path("tiptoe-crawl/data.mdb")
    data.write_bytes(data.read_bytes().replace(noise[100:108], bytes(8)))
    serve(tiptoe, operator)
    operator.open("pages")
    operator.sees("#page-table .pager", "Damaged, and left out: 1.")
    assert operator.column("page") == [web.url()]


def test_pages_are_searched_compared_and_downloaded(tiptoe, web, operator):
    title = "<img src=x onerror=alert(1)>"
    web.pages = {"/5": page(title, text="Große <b>Äpfel</b><p>cost 3"), "*": tree(30)}
    tiptoe.crawl(web.url())
    web.pages["/5"] = web.pages["/5"].replace("cost 3", "cost 4")
    tiptoe("recrawl")
    assert [row["url"] for row in tiptoe.rows("--contains", "äpfel GROSSE")] == [web.url("/5")]
    serve(tiptoe, operator, "--token", TOKEN)
    operator.browser.execute_cdp_cmd("Page.setDownloadBehavior",
                                     {"behavior": "allow", "downloadPath": str(pathlib.Path.cwd())})
    operator.browser.get(f"{operator.url}?token={TOKEN}#pages")
    operator.enter("#page-words", "äpfel GROSSE")
    wait_for(lambda: operator.column("page") == [web.url("/5")])
    operator.enter("#page-table .link")
    operator.sees("#page-text", "Große **Äpfel**")
    assert operator.texts("#page-title") == [title] and not operator.texts("img[src=x]")
    operator.focus("[aria-label='Compare with']")
    operator.keys(Keys.END)
    wait_for(lambda: operator.texts("del, ins") == ["- cost 3", "+ cost 4"])
    operator.keys(Keys.ESCAPE)
    for choice, name in (("JSON", "pages.jsonl"), ("WACZ", "pages.wacz")):
        operator.focus("#download-form select")
        operator.keys(choice, Keys.TAB, Keys.ENTER)
        wait_for(pathlib.Path(name).exists)
    assert json.loads(pathlib.Path("pages.jsonl").read_text())["url"] == web.url("/5")
    assert zipfile.ZipFile("pages.wacz").testzip() is None
    ticket = json.load(urllib.request.urlopen(f"{operator.url}api/ticket?token={TOKEN}"))["ticket"]
    with pytest.raises(OSError, match="401"):
        urllib.request.urlopen(f"{operator.url}api/status?ticket={ticket}")


def test_a_cluster_with_alerts_shows_through_a_tls_proxy(tiptoe, web, phone):
    cluster, port = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"], free_port()
    web.pages = {"/hook": (403, {}, ""), "/": lambda request: page(request.headers["Host"], "/gone")}
    pathlib.Path("watch.ini").write_text(
        f"[channel chat]\nurl = {web.url('/hook', '127.0.0.1')}\n[alert all]\non = new\nchannel = chat\n")
    tiptoe.start(*cluster, "--stay", "--node", "north", "--config", "watch.ini",
                 "--serve", phone.port, "--token", TOKEN)
    tiptoe.start(*cluster, "--stay", "--node", "south", "--dir", "south")
    make_certificate("127.0.0.1")
    folders = "".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    pathlib.Path("nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {folders} access_log off; server {{"
        f"listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;"
        f"location /crawl/ {{ proxy_pass {phone.url}; }} }} }}")
    tiptoe.start_program("nginx", "-p", pathlib.Path.cwd(), "-c", "nginx.conf", "-e", "stderr", port=port)
    wait_for(lambda: all(node in tiptoe("status", code=None).stdout for node in ("north", "south")))
    phone.browser.execute_cdp_cmd("Security.setIgnoreCertificateErrors", {"ignore": True})
    phone.browser.get(f"https://127.0.0.1:{port}/crawl/?token={TOKEN}#control")
    seeds = [web.url(host=f"h{n}.test") for n in range(20)]
    phone.focus("#add-form textarea")
    phone.keys("\n".join(seeds), Keys.TAB, Keys.ENTER)
    phone.enter("nav a", words="Overview")
    assert "south" in phone.sees("#nodes", "north") and "chat" in phone.sees("#alerts", "answered 403")
    phone.sees("#figure-fetched", "40")
    for view, table in (("Pages", "page"), ("Report", "report")):
        phone.enter("nav a", words=view)
        phone.sees(f"#{table}-table .pager", "1 to 20 of 20")
    assert phone.browser.execute_script("return document.documentElement.scrollWidth") <= 390
