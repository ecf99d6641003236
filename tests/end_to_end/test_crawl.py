"""The main job, and getting in: TLS, credentials, proxies."""
import pathlib

import pytest
from conftest import free_port, page, tree

PINNED = ["--resolve", "a.test:127.0.0.1"]


def test_crawl_export_cat_and_explain(tiptoe, web):
    web.pages = {"/robots.txt": "User-agent: *\nDisallow: /no", "/": page("Home", "/a", "/no", "/gone"),
                 "/a": page("A", "/")}
    tiptoe.crawl(web.url(), "--delay", 0.1)
    assert [row["title"] for row in tiptoe.rows()] == ["Home", "A"]
    assert tiptoe("cat", web.url("/a")).stdout == web.pages["/a"]
    assert "Disallow: /no" in tiptoe("explain", web.url("/no")).stdout
    assert web.url("/gone") in tiptoe("report").stdout
    assert web.least_gap() >= 0.1
    assert "recrawl" in tiptoe.crawl().stderr


def test_a_settings_file_is_read_and_a_wrong_key_is_named(tiptoe):
    pathlib.Path("good.ini").write_text("[crawl]\ndelay = 7\n[host a.test]\ndelay = 9\n")
    pathlib.Path("bad.ini").write_text("[crawl]\ndealy = 7\n")
    shown = tiptoe("config", "--config", "good.ini").stdout
    assert "delay = 7" in shown and "delay = 9" in shown
    complaint = tiptoe("config", "--config", "bad.ini", code=2).stderr
    assert "bad.ini:2" in complaint and "delay" in complaint


def test_loopback_is_refused_by_default(tiptoe, web):
    assert "--allow-private" in tiptoe("crawl", web.url(), *PINNED, code=1).stderr
    assert not web.hits


def test_certificates_are_verified(tiptoe, nginx):
    pathlib.Path("site/index.html").write_text(page("Home"))
    assert "certificate" in tiptoe.crawl(nginx, "--dir", "untrusted", code=1).stderr
    tiptoe.crawl(nginx, "--dir", "marked", "--accept-bad-certs")
    assert tiptoe.rows("--dir", "marked", "--fields", "bad_certificate") == [{"bad_certificate": True}]
    tiptoe.crawl(nginx, "--ca-file", "cert.pem")
    assert tiptoe.rows("--fields", "title,protocol") == [{"title": "Home", "protocol": "h2"}]


def test_credentials_reach_only_the_seeds_host_and_are_not_stored(tiptoe, web):
    web.pages = {"/": page("Home", "/out"), "/out": (302, {"Location": web.url("/there", "b.test")}, ""),
                 "/there": page("There")}
    tiptoe.crawl(web.url(), "--scope", "any", "--bearer", "s3cret", "--header", "X-Key: s3cret", "--log", "log")
    assert {(hit.host, "s3cret" in str(hit.headers)) for hit in web.hits} == {("a.test", True), ("b.test", False)}
    assert not any(b"s3cret" in file.read_bytes() for file in pathlib.Path().rglob("*") if file.is_file())
    assert "credentials" in tiptoe.crawl(web.url("/more"), code=1).stderr


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_carries_the_crawl(tiptoe, web, scheme):
    port = free_port()
    pathlib.Path("proxy.conf").write_text(f"Port {port}\nListen 127.0.0.1\nBind 127.0.0.7\n")
    command = {"http": "tinyproxy -d -c proxy.conf", "socks5": f"microsocks -i 127.0.0.1 -p {port} -b 127.0.0.7"}
    tiptoe.start_program(*command[scheme].split(), port=port)
    web.pages = {"/": lambda request: page(request.client_address[0])}
    through = ["--proxy", f"{scheme}://127.0.0.1:{port}"]
    assert "--allow-private" in tiptoe("crawl", web.url(), *PINNED, *through, "--dir", "guarded", code=1).stderr
    assert not web.hits
    tiptoe.crawl(web.url(host="127.0.0.1"), *through)
    tiptoe.crawl(web.url(host="127.0.0.1"), "--dir", "by-variable", under=["env", f"all_proxy={through[1]}"])
    assert tiptoe.rows()[0]["title"] == tiptoe.rows("--dir", "by-variable")[0]["title"] == "127.0.0.7"


def test_a_budget_stops_the_crawl_and_a_larger_one_carries_on(tiptoe, web):
    web.pages = {"*": tree(30)}
    tiptoe.crawl(web.url(), "--max-pages", 10)
    assert len(tiptoe.rows()) == 10
    tiptoe.crawl("--max-pages", 100)
    assert len(tiptoe.rows()) == 30 and len(web.hits) == 31


def test_cookies_and_a_hosts_login_go_only_where_they_belong(tiptoe, web):
    pathlib.Path("cookies.txt").write_text("# Netscape HTTP Cookie File\na.test\tFALSE\t/\tFALSE\t0\tid\t7\n")
    pathlib.Path("hosts.ini").write_text("[host b.test]\nuser = me:pw\n")
    web.pages = {"/": lambda request: page(f"{request.headers['Cookie']} {request.headers['Authorization']}")}
    tiptoe.crawl(*[web.url(host=f"{name}.test") for name in "abc"], "--cookies", "cookies.txt", "--config", "hosts.ini")
    assert [row["title"] for row in sorted(tiptoe.rows(), key=lambda row: row["url"])] == [
        "id=7 None", "None Basic bWU6cHc=", "None None"]
