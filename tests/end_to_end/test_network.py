"""The network going away, and a DNS server that lies. The public addresses exist only in the test's namespace."""
import pathlib
import socket
import ssl
import struct
import subprocess
import threading
import time

import pytest
from conftest import TIPTOE, Web, free_port, make_certificate, page, tree, wait_for

PUBLIC = "11.0.0.1"
pytestmark = pytest.mark.own_network


def serve_dns(address_of, at=("127.0.0.1", 0), ipv6=None):
    """Answers with a TTL of 1 s, or not at all while address_of() gives None. Gives the options that use it.
    With `ipv6`, it has that address too, and fails the queries for the other while that is missing."""
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind(at)

    def run():
        while True:
            query, client = server.recvfrom(512)
            end = query.index(0, 12) + 5
            address, kind = address_of(), query[end - 3]
            if address or ipv6:
                text, family = (address, socket.AF_INET) if kind == 1 else (ipv6, socket.AF_INET6)
                data = socket.inet_pton(family, text) if text else b""
                record = struct.pack("!HHHIH", 0xc00c, kind, 1, 1 if kind == 1 else 600, len(data)) + data
                flags = 0x8182 if kind == 1 and not text else 0x8180
                header = query[:2] + struct.pack("!5H", flags, 1, bool(text), 0, 0)
                server.sendto(header + query[12:end] + record * bool(text), client)
    threading.Thread(target=run, daemon=True).start()
    return ["--dns-server", f"127.0.0.1:{server.getsockname()[1]}", "--address-delay", 0]


def public_address(verb):
    subprocess.run(["ip", "address", verb, PUBLIC, "dev", "lo"], check=True)


def test_an_outage_burns_no_url(tiptoe):
    state = {"address": PUBLIC}
    public_address("add")
    web = Web(PUBLIC)
    web.pages = {"*": tree(20)}
    crawl = tiptoe.start_program(TIPTOE, "crawl", *[web.url(host=f"h{n}.test") for n in range(30)], "--delay", 0.1,
                                 "--timeout", 1, *serve_dns(lambda: state["address"]))
    wait_for(lambda: len(web.hits) > 200)
    state["address"] = None
    public_address("del")
    time.sleep(15)
    public_address("add")
    state["address"] = PUBLIC
    assert crawl.wait(200) == 0
    assert tiptoe.status()["failed"] == 0 and len(tiptoe.rows("--fields", "url")) == 600


def test_a_name_that_turns_private_is_not_followed_there(tiptoe):
    public_address("add")
    web, reached = Web("0.0.0.0"), []

    def reply(request):
        reached.append(request.connection.getsockname()[0])
        return 200, {"Connection": "close"}, page(len(reached), f"/{len(reached)}")
    web.pages = {"*": reply}
    dns = serve_dns(lambda: "127.0.0.1" if reached else PUBLIC)
    crawl = tiptoe.start_program(TIPTOE, "crawl", web.url(), "--delay", 0.2, *dns)
    crawl.wait(200)
    assert set(reached) == {PUBLIC} and "private" in tiptoe("status").stdout


def test_a_failed_query_for_ipv4_does_not_hide_behind_an_ipv6_address(tiptoe, web):
    web.pages = {"*": tree(2)}
    mended_at = time.monotonic() + 1.5
    dns = serve_dns(lambda: "127.0.0.1" if time.monotonic() > mended_at else None, ipv6="2001:db8::1")
    tiptoe("crawl", web.url(), "--allow-private", "--delay", 0, *dns)
    assert len(tiptoe.rows()) == 2


def test_a_new_resolv_conf_is_followed(tiptoe, web):
    web.pages = {"*": tree(1)}
    config = pathlib.Path("resolv.conf")
    config.write_text("nameserver 127.0.0.2\n")
    subprocess.run(["mount", "--bind", config, "/etc/resolv.conf"], check=True)
    serve_dns(lambda: None if web.hits else "127.0.0.1", ("127.0.0.2", 53))
    serve_dns(lambda: "127.0.0.1", ("127.0.0.3", 53))
    tiptoe.start_program(TIPTOE, "crawl", web.url(), "--allow-private", "--delay", 0, "--stay")
    wait_for(lambda: len(web.hits) == 2)
    config.write_text("nameserver 127.0.0.3\n")
    tiptoe("add", web.url(host="b.test"))
    wait_for(lambda: len(web.hits) == 4, 30)


@pytest.mark.parametrize("scheme, tunnels", [("https", True), ("http", True), ("http", False)])
def test_a_proxy_is_sent_to_the_address_that_was_checked(tiptoe, scheme, tunnels):
    public_address("add")
    make_certificate("a.test")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    web, port, reached = Web("0.0.0.0", context if scheme == "https" else None), free_port(), set()
    web.pages = {"*": lambda request: reached.add(request.connection.getsockname()[0]) or tree(3)(request)}
    # To the proxy the name is private, unless the name is all that it can be given.
    pathlib.Path("hosts").write_text(f"{'127.0.0.1' if tunnels else PUBLIC} a.test\n")
    subprocess.run(["mount", "--bind", "hosts", "/etc/hosts"], check=True)
    pathlib.Path("proxy.conf").write_text(f"Port {port}\nListen 127.0.0.1\n" + "ConnectPort 443\n" * (not tunnels))
    tiptoe.start_program("tinyproxy", "-d", "-c", "proxy.conf", port=port)
    tiptoe("crawl", web.url().replace("http", scheme), "--resolve", f"a.test:{PUBLIC}", "--delay", 0,
           "--proxy", f"http://127.0.0.1:{port}", "--ca-file", "cert.pem")
    assert len(tiptoe.rows()) == 3 and reached == {PUBLIC} and {hit.host for hit in web.hits} == {"a.test"}
