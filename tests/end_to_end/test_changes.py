"""Recrawls, the feed of changes, and alerts."""
import email
import email.policy
import hmac
import json
import os
import pathlib
import ssl
import subprocess
import time
import urllib.request
from xml.etree import ElementTree

import pytest
from aiosmtpd.controller import Controller
from conftest import TIPTOE, free_port, listens, make_certificate, page, tree, wait_for


class Mailbox(list):
    async def handle_DATA(self, _server, _session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def hook_settings(web, events):
    return (f"[channel hook]\nurl = {web.url('/hook', '127.0.0.1')}\nevery = 0\nsecret = key\n"
            f"[alert hook]\non = {events}\nchannel = hook\n")


def posted(web):
    return [hit.body.decode() for hit in web.hits if hit.path == "/hook"]


def test_an_unchanged_site_costs_only_304s(tiptoe, nginx):
    count = 10_000
    pathlib.Path("site/index.html").write_text(page("Home", *[f"p{n}" for n in range(count)]))
    for n in range(count):
        pathlib.Path(f"site/p{n}").write_text(page(n))
    tiptoe.crawl(nginx, "--ca-file", "cert.pem")
    size = os.stat("tiptoe-crawl/data.mdb").st_size
    os.truncate("access.log", 0)
    tiptoe("recrawl")
    assert [line.split()[0] for line in open("access.log") if "robots" not in line] == ["304"] * (count + 1)
    growth = (os.stat("tiptoe-crawl/data.mdb").st_size - size) / count
    assert growth < 100


def test_changes_reach_the_feed_a_webhook_and_a_mailbox(tiptoe, web):
    web.pages = {"/hook": "", "/": page("Home", "/edited", "/deleted", "/same"), "/edited": page("Old"),
                 "/deleted": page("Deleted"), "/same": page("Same")}
    tiptoe.crawl(web.url())
    cursor = tiptoe.rows("--since", 0)[-1]["cursor"]
    web.pages.update({"/edited": page("New", "/added", text="other"), "/added": page("Added"), "/deleted": None})
    mailbox = Mailbox()
    smtp = Controller(mailbox, hostname="127.0.0.1", port=free_port())
    smtp.start()
    pathlib.Path("watch.ini").write_text(
        hook_settings(web, "new, changed, gone") + f"[channel mail]\nurl = smtp://127.0.0.1:{smtp.port}\n"
        "every = 0\nfrom = tiptoe@a.test\nto = owner@a.test\n[alert mail]\non = new, changed, gone\nchannel = mail\n")
    tiptoe("recrawl", "--config", "watch.ini")
    smtp.stop()
    events = {web.url("/edited"): "changed", web.url("/added"): "new", web.url("/deleted"): "gone"}
    assert {row["url"]: row["change"] for row in tiptoe.rows("--since", cursor)} == events
    for received in ("".join(posted(web)), "".join(mail.get_content() for mail in mailbox)):
        assert all(url in received for url in events) and "/same" not in received
    assert {row["title"] for row in tiptoe.rows()} == {"Home", "New", "Added", "Same"}
    assert "Old" in [row["title"] for row in tiptoe.rows("--all-versions")]
    tiptoe("compact", "--keep", 1)
    tiptoe("verify")
    assert "Old" not in [row["title"] for row in tiptoe.rows("--all-versions")]


def test_a_kill_while_the_receiver_is_down_loses_no_alert(tiptoe, web):
    web.pages = {"/hook": (503, {}, ""), "/": page("Home", "/a"), "/a": page("A")}
    pathlib.Path("watch.ini").write_text(hook_settings(web, "new"))
    crawl = tiptoe.start(web.url(), "--config", "watch.ini", "--stay")
    wait_for(lambda: posted(web) and tiptoe.status()["fetched"] == 2)
    crawl.kill()
    crawl.wait()
    web.hits.clear()
    web.pages["/hook"] = ""
    tiptoe.start("--config", "watch.ini", "--stay")
    wait_for(lambda: web.url("/a") in "".join(posted(web)))
    assert all(json.loads(body) for body in posted(web)) and f'"{web.url()}"' in "".join(posted(web))


def test_a_refreshing_crawl_is_followed_served_and_published(tiptoe, web):
    monitor, port = free_port(), free_port()
    nats = tiptoe.start_nats("-m", monitor)
    web.pages = {"/": page("Home")}
    tiptoe.start(web.url(), "--refresh", "1s..2s", "--serve", port, "--publish", f"nats://127.0.0.1:{nats}")
    wait_for(lambda: web.hits and listens(port))
    feed = tiptoe.start_program(TIPTOE, "export", "--follow", "--since", 0, stdout=subprocess.PIPE).stdout
    assert json.loads(feed.readline())["change"] == "new"
    for body, change in ((page("Home") + "<script>1</script>", "markup"), (page("Home", text="other"), "changed")):
        web.pages["/"] = body
        assert json.loads(feed.readline())["change"] == change
    atom = ElementTree.parse(urllib.request.urlopen(f"http://127.0.0.1:{port}/feed.atom"))
    assert atom.find(".//{*}entry/{*}category").get("term") == "changed"
    wait_for(lambda: json.load(urllib.request.urlopen(f"http://127.0.0.1:{monitor}/jsz"))["messages"] == 3)


def test_a_channel_can_be_tried_and_is_signed(tiptoe, web):
    pathlib.Path("watch.ini").write_text(hook_settings(web, "new"))
    assert "404" in (done := tiptoe("alert", "test", "--config", "watch.ini", code=1)).stderr + done.stdout
    web.pages = {"/hook": ""}
    tiptoe("alert", "test", "--config", "watch.ini")
    hit = web.hits[-1]
    assert hit.headers["X-Tiptoe-Signature"] == "sha256=" + hmac.new(b"key", hit.body, "sha256").hexdigest()


def test_the_past_is_shown_until_its_bodies_are_dropped(tiptoe, web):
    web.pages = {"/": page("Old")}
    tiptoe.crawl(web.url())
    between = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    time.sleep(1.1)
    for reply in (page("New", text="other"), (500, {}, "")):
        web.pages["/"] = reply
        tiptoe("recrawl", "--retries", 0)
    assert "New" in tiptoe("cat", web.url()).stdout and "Old" in tiptoe("cat", web.url(), "--at", between).stdout
    last = tiptoe.rows("--since", 0)[-1]
    tiptoe("compact", "--before", last["cursor"] + 1)
    tiptoe("verify")
    assert "compact" in tiptoe("cat", web.url(), code=1).stderr and tiptoe.rows()[0]["sha256"] == last["sha256"]


def test_trouble_raises_alerts(tiptoe, web):
    def reply(request):
        if request.headers["Host"].startswith("slow."):
            time.sleep(20)
        return None if request.path == "/robots.txt" else (500, {}, "")
    web.pages = {"/hook": "", "*": reply}
    pathlib.Path("watch.ini").write_text(
        hook_settings(web, "stalled, errors, disk, parked") + "after = 2\nbelow = 1000000G\n")
    seeds = [web.url(host=f"h{n}.test") for n in range(30)] + [web.url(host="slow.test")]
    tiptoe.start(*seeds, f"http://closed.test:{free_port()}/", "--retries", 0, "--config", "watch.ini", "--stay")
    wait_for(lambda: {alert["event"] for body in posted(web) for alert in json.loads(body)["alerts"]}
             == {"stalled", "errors", "disk", "parked"})


@pytest.mark.parametrize("pages", [{"/": (429, {"Retry-After": "900"}, "")},
                                   {"/robots.txt": "User-agent: *\nCrawl-delay: 900"}])
def test_a_pause_past_max_wait_raises_an_alert(tiptoe, web, pages):
    web.pages = {"/hook": "", **pages}
    pathlib.Path("watch.ini").write_text(hook_settings(web, "parked"))
    tiptoe.start(web.url(), "--config", "watch.ini", "--stay")
    assert "--max-wait" in json.loads(wait_for(lambda: posted(web))[0])["alerts"][0]["detail"]


def test_an_alert_that_is_refused_is_set_aside_and_the_rest_go_on(tiptoe, web):
    def hook(request):
        urls = [alert["url"] for alert in json.loads(web.hits[-1].body)["alerts"]]
        status = 413 if len(urls) > 4 else 400 if web.url("/7") in urls and is_strict else 200
        taken.extend(urls if status == 200 else [])
        return status, {}, ""
    taken, is_strict, web.pages = [], True, {"/hook": hook, "*": tree(20)}
    pathlib.Path("watch.ini").write_text(hook_settings(web, "new").replace("every = 0", "every = 1h"))
    tiptoe.crawl(web.url(), "--config", "watch.ini", "--max-pages", 1)
    tiptoe.crawl("--max-pages", "none")
    assert "set aside" in tiptoe.crawl("--config", "watch.ini").stderr
    assert sorted(taken) == sorted(row["url"] for row in tiptoe.rows() if row["url"] != web.url("/7"))
    assert "1 set aside: the server answered 400" in tiptoe("status").stdout
    is_strict = False
    tiptoe.crawl("--config", "watch.ini")
    assert taken[19:] == [web.url("/7")] and tiptoe.status()["alerts"][0]["set_aside"] == 0


def test_mail_goes_under_a_private_ca_to_those_who_exist(tiptoe):
    class Choosy(Mailbox):
        async def handle_RCPT(self, _server, _session, envelope, address, _options):
            envelope.rcpt_tos.append(address)
            return {"lost@a.test": "550 Unknown", "later@a.test": "450 Later"}.get(address, "250 OK")

    def attempt(to, trust="ca-file = cert.pem", code=1):
        pathlib.Path("mail.ini").write_text(
            f"[channel mail]\nurl = smtp://localhost:{port}\nfrom = Crawl, Night <t@a.test>\nto = {to}\n{trust}\n")
        return tiptoe("alert", "test", "--config", "mail.ini", code=code).stderr
    make_certificate("localhost")
    tls, mailbox, port = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Choosy(), free_port()
    tls.load_cert_chain("cert.pem", "key.pem")
    server = Controller(mailbox, hostname="127.0.0.1", port=port, tls_context=tls, require_starttls=True)
    server.start()
    attempt('"Doe, Ann" <a@a.test>, Røe, Bo <b@a.test>, c@a.test', code=0)
    assert "530" in attempt("a@a.test", trust="") and "now" in attempt("a@a.test, later@a.test") and len(mailbox) == 1
    assert "<lost@a.test> with 550" in attempt("lost@a.test, a@a.test") and len(mailbox) == 2
    server.stop()
    assert [(to.display_name, to.addr_spec) for to in mailbox[0]["To"].addresses] == [
        ("Doe, Ann", "a@a.test"), ("Røe, Bo", "b@a.test"), ("", "c@a.test")]
