"""Faulty servers that a browser can read, assets, headers and signatures."""
import gzip
import json
import os
import pathlib
import signal
import socket
import ssl
import subprocess
import threading
import time
import zlib

import pytest
from conftest import NODE_TOOLS, Web, needs_node_tools, page, tree, wait_for

STORY = page("Tides", text="The harbour empties twice a day. " * 30)


def outcomes(tiptoe):
    return {row["url"].split("/", 3)[3]: row["error"] for row in tiptoe.rows("--all", "--fields", "url,error")}


def test_each_of_a_hosts_addresses_is_tried_even_without_retries(tiptoe):
    web = Web("127.0.0.4")
    web.pages = {"*": tree(3)}
    port = web.server_port
    # Their queues are full, so a connection is neither taken nor refused.
    with socket.create_server(("127.0.0.2", port), backlog=0), socket.create_connection(("127.0.0.2", port)), \
            socket.create_server(("127.0.0.3", port), backlog=0), socket.create_connection(("127.0.0.3", port)):
        tiptoe("crawl", web.url(), "--resolve", "a.test:127.0.0.2,127.0.0.3,127.0.0.4", "--allow-private",
               "--delay", 0, "--timeout", 1, "--retries", 0)
    assert len(tiptoe.rows()) == 3


def certify(name, issuer, *extensions):
    signer = ["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key"] if issuer else []
    subprocess.run([*"openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(),
                    "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *signer,
                    *[word for extension in extensions for word in ("-addext", extension)]],
                   check=True, capture_output=True)


def serve_without_chain(web):
    """Two intermediates are missing. One is published as PKCS #7, and the other as PEM."""
    authority, where = "basicConstraints=critical,CA:TRUE", "authorityInfoAccess=caIssuers;URI:"
    certify("root", None, authority)
    certify("upper", "root", authority, where + web.url("/root", "ca.test"))
    certify("lower", "upper", authority, where + web.url("/upper", "ca.test"))
    certify("leaf", "lower", "subjectAltName=DNS:a.test,DNS:b.test,IP:127.0.0.1", where + web.url("/lower", "ca.test"))
    web.pages = {"/lower": subprocess.check_output("openssl crl2pkcs7 -nocrl -certfile lower.pem -outform DER".split()),
                 "/upper": pathlib.Path("upper.pem").read_text(), "/root": pathlib.Path("root.pem").read_text()}
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("leaf.pem", "leaf.key")
    site = Web(tls=context)
    site.pages = {"*": tree(4)}
    return lambda host: site.url(host=host).replace("http:", "https:")


def test_missing_intermediates_are_fetched_once_and_politely_and_again_in_a_later_run(tiptoe, web):
    url = serve_without_chain(web)
    tiptoe.crawl(url("a.test"), url("b.test"), "--ca-file", "root.pem", "--max-host-pages", 2, "--delay", 0.2)
    assert [hit.path for hit in web.hits] == ["/lower", "/upper"] and web.least_gap() >= 0.2
    tiptoe.crawl("--max-host-pages", "none")
    assert len(tiptoe.rows()) == 8


def test_a_fetched_certificate_is_not_trusted_and_not_fetched_from_a_private_address(tiptoe, web):
    url = serve_without_chain(web)
    assert "not trusted" in tiptoe.crawl(url("a.test"), code=1).stderr
    web.hits.clear()
    tiptoe("crawl", url("127.0.0.1"), "--resolve", "ca.test:127.0.0.1", "--ca-file", "root.pem", "--dir", "b", code=1)
    assert not web.hits


def test_a_server_without_secure_renegotiation_is_refused_and_named(tiptoe):
    listener = socket.create_server(("127.0.0.1", 0))

    def greet():
        hello = b"\3\3" + os.urandom(32) + b"\0\xc0\x2f\0"
        with listener.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"\x16\3\3\0" + bytes([len(hello) + 4, 2, 0, 0, len(hello)]) + hello)
            client.recv(4096)
    threading.Thread(target=greet, daemon=True).start()
    assert "secure renegotiation" in tiptoe.crawl(f"https://a.test:{listener.getsockname()[1]}/", code=1).stderr


def test_bodies_with_a_wrong_coding_or_length_are_read_and_cut_ones_are_not(tiptoe, web):
    plain = STORY.encode()
    packed = {"gzip": gzip.compress(plain), "deflate": zlib.compress(plain)}
    web.pages = {f"/plain-{name}": (200, {"Content-Encoding": name}, STORY + name)
                 for name in ("br", "deflate", "zstd")}
    for name, body in packed.items():
        web.pages[f"/junk-{name}"] = 200, {"Content-Encoding": name}, "upstream error"
        web.pages[f"/long-{name}"] = 200, {"Content-Encoding": name, "Content-Length": len(plain)}, body
        web.pages[f"/cut-{name}"] = 200, {"Content-Encoding": name}, body[:-9]
        web.pages[f"/short-{name}"] = 200, {"Content-Encoding": name, "Content-Length": len(plain)}, body[:-9]
    tiptoe.crawl(*map(web.url, web.pages), "--retries", 0, "--timeout", 1)
    assert {path for path, error in outcomes(tiptoe).items() if error} == {
        f"{fault}-{name}" for fault in ("cut", "short", "junk") for name in packed}
    assert "harbour" in tiptoe("cat", web.url("/plain-br")).stdout
    tiptoe("verify")


def test_a_pdf_is_known_by_its_first_bytes(tiptoe, web):
    kinds = ["application/octet-stream", "application/x-download", "text/html", "text/plain"]
    web.pages = {f"/{n}": (200, {"Content-Type": kind}, f"%PDF-1.4 {n}") for n, kind in enumerate(kinds)}
    web.pages["/zip"] = 200, {"Content-Type": kinds[0]}, b"PK\3\4" + bytes(3000)
    tiptoe.crawl(*map(web.url, web.pages), "--max-size", "1K")
    assert [row["content_type"] for row in tiptoe.rows("--fields", "content_type")] == ["application/pdf"] * 4
    assert tiptoe.status()["skipped"] == {"type": 1}


def test_assets_get_a_referer_as_from_a_browser_and_modules_are_followed_far(tiptoe, web):
    script = {"Content-Type": "text/javascript"}
    web.pages = {"/p?q=1": f'<img src="/moved"><img src="{web.url("/far", "b.test")}"><a href=/next></a>'
                           '<script type=module>import"/m0.js"</script>',
                 "/moved": (302, {"Location": "/near"}, ""),
                 **{f"/m{n}.js": (200, script, f'export*from"./m{n + 1}.js"') for n in range(10)}}
    tiptoe.crawl(web.url("/p?q=1"), "--assets")
    sent = {hit.path: hit.headers["Referer"] for hit in web.hits}
    assert sent["/moved"] == sent["/near"] == web.url("/p?q=1") and sent["/far"] == web.url()
    assert sent["/next"] is None and sent["/m10.js"] == web.url("/m9.js")


@pytest.mark.parametrize("how", ["stop", "signal"])
def test_an_endless_asset_does_not_outlast_the_run(tiptoe, web, how):
    def radio(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: audio/mpeg\r\n\r\n")
        while True:
            request.wfile.write(bytes(1000))
            time.sleep(0.05)
    web.pages = {"/": "<audio src=/live></audio>", "/live": radio}
    crawl = tiptoe.start(web.url(), "--assets")
    wait_for(lambda: len(web.hits) == 3)
    tiptoe("stop") if how == "stop" else crawl.send_signal(signal.SIGTERM)
    assert crawl.wait(30) == (0 if how == "stop" else 143) and tiptoe.status()["queued"] == 1


def test_a_header_replaces_ours_and_a_cookie_joins_the_jar(tiptoe, web):
    pathlib.Path("cookies.txt").write_text("a.test\tFALSE\t/\tFALSE\t0\tsid\tmine\n")
    web.pages = {"/": STORY}
    tiptoe.crawl(web.url(), "--cookies", "cookies.txt", "--header", "accept: text/html", "--header", "Cookie: k=v")
    headers = web.hits[-1].headers
    assert headers.get_all("Accept") == ["text/html"] and headers.get_all("Cookie") == ["sid=mine; k=v"]


def test_a_language_is_a_setting_for_every_host_and_every_run(tiptoe, web):
    web.pages = {"*": tree(2)}
    seeds = [web.url(host=f"h{n}.test") for n in range(30)]
    tiptoe.crawl(*seeds, "--header", "Accept-Language: de", "--max-pages", 10, "--accept-bad-certs")
    tiptoe.crawl("--max-pages", "none")
    assert len(web.hits) == 90 and {hit.headers["Accept-Language"] for hit in web.hits} == {"de"}
    assert "header = Accept-Language: de" in tiptoe("config").stdout


VERIFIER = """import {verify} from "web-bot-auth"; import {verifierFromJWK} from "web-bot-auth/crypto";
const [key, requests] = JSON.parse(process.argv[1]);
const verifier = await verifierFromJWK(key);
for (const [url, headers] of requests)
    console.log(await verify(new Request(url, {headers}), (data, signature, given) => {
        if (given.keyid != key.kid) throw new Error("another key");
        return verifier(data, signature, given);
    }).then(() => "good", () => "bad"));"""


@needs_node_tools
def test_signed_requests_verify_and_the_key_is_a_credential(tiptoe, web):
    key = json.loads(tiptoe("key", "key.pem").stdout)["keys"][0]
    assert json.loads(tiptoe("key", "key.pem").stdout)["keys"] == [key] and os.stat("key.pem").st_mode & 0o077 == 0
    web.pages = {"*": tree(3)}
    assert "--signature-agent" in tiptoe.crawl(web.url(), "--sign-key", "key.pem", code=2).stderr
    tiptoe.crawl(web.url(), web.url(host="b.test"), "--sign-key", "key.pem", "--signature-agent", "https://us.test")
    requests = [[web.url(hit.path, hit.host), dict(hit.headers)] for hit in web.hits]
    requests.append([web.url(host="c.test"), requests[0][1] | {"Host": "c.test"}])
    verdicts = subprocess.check_output(["node", "--input-type=module", "-e", VERIFIER, json.dumps([key, requests])],
                                       cwd=NODE_TOOLS, text=True)
    assert verdicts.split() == ["good"] * 8 + ["bad"] and web.hits[0].headers["Signature-Agent"] == '"https://us.test"'
    assert b"sig1" not in pathlib.Path("tiptoe-crawl/data.mdb").read_bytes()
    assert "--sign-key" in tiptoe.crawl(code=1).stderr
