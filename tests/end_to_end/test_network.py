"""The network going away, and a DNS server that lies. The public addresses exist only in the test's namespace."""
import socket
import struct
import subprocess
import threading
import time

import pytest
from conftest import TIPTOE, Web, page, tree, wait_for

PUBLIC = "11.0.0.1"
pytestmark = pytest.mark.own_network


def serve_dns(address_of):
    """Answers with a TTL of 1 s, or not at all while address_of() gives None. Gives the options that use it."""
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind(("127.0.0.1", 0))

    def run():
        while True:
            query, client = server.recvfrom(512)
            end = query.index(0, 12) + 5
            if address := address_of():
                wants_ipv4 = query[end - 3] == 1
                record = struct.pack("!HHHIH", 0xc00c, 1, 1, 1, 4) + socket.inet_aton(address)
                header = query[:2] + struct.pack("!5H", 0x8180, 1, wants_ipv4, 0, 0)
                server.sendto(header + query[12:end] + record * wants_ipv4, client)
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
