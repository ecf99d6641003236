"""A scripted web on loopback, and a way to run tiptoe against it."""
import collections
import http.server
import itertools
import json
import lzma
import os
import pathlib
import shutil
import socket
import struct
import subprocess
import sys
import threading
import time

import pytest
from selenium import webdriver

TIPTOE = os.path.abspath(os.environ.get("TIPTOE", "build/release/tiptoe"))
LOCAL = ["--resolve", "*.test:127.0.0.1", "--allow-private", "--address-delay", "0", "--delay", "0"]
PORTS = itertools.count(10000 + 1000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]))
ROOT = pathlib.Path(__file__).resolve().parents[2]
NODE_TOOLS = ROOT / "build/node"
needs_node_tools = pytest.mark.skipif(not NODE_TOOLS.exists(), reason="run scripts/install-node-tools")
SO_TIMESTAMPNS = 35
Hit = collections.namedtuple("Hit", "host path at headers body")
os.environ["PATH"] += ":/usr/sbin"
for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[variable]


def page(title, *links, text="words"):
    return f"<title>{title}</title><p>{text}</p>" + "".join(f'<a href="{link}">link</a>' for link in links)


def tree(size, padding=0):
    """A site whose pages are numbered as in a binary heap."""
    def reply(request):
        if request.path == "/robots.txt":
            return None
        n = int(request.path[1:] or 0)
        links = [f"/{child}" for child in (2 * n + 1, 2 * n + 2) if child < size]
        return page(f"{request.headers['Host']} {n}", *links, text=os.urandom(padding).hex())
    return reply


def real_pages():
    """The pages of the WCXB data set, which lies outside the project."""
    files = sorted(ROOT.glob("../shared/data/pages/*.jsonl.xz"))
    if not files:
        pytest.skip("there is no ../shared/data/pages")
    return [json.loads(line) for file in files for line in lzma.open(file)]


def crawl_pages(tiptoe, web, pages, *options):
    web.pages = pages
    pathlib.Path("seeds").write_text("\n".join(map(web.url, pages)))
    tiptoe.crawl("seeds", "--max-depth", 0, *options)


def export_by_path(tiptoe, fields, *options):
    return {"/" + row["url"].split("/", 3)[3]: row
            for row in tiptoe.rows("--all", "--fields", f"url,{fields}", *options)}


def wait_for(condition, seconds=int(os.environ.get("TIPTOE_PATIENCE", 60))):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.05)
    return result


def free_port():
    """From below the kernel's own range, where an outgoing connection could take it before its server does."""
    return next(port for port in PORTS if not listens(port))


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def make_certificate(name):
    subprocess.run(f"openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN={name} "
                   f"-addext subjectAltName=DNS:{name}".split(), check=True, capture_output=True)


class Handler(http.server.BaseHTTPRequestHandler):
    """A reply is None (404), a body, (status, headers, body), or a function of the request that gives one."""
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_one_request(self):
        self.arrived = None
        if self.server.has_exact_times:
            for _, _, stamp in self.connection.recvmsg(1, 64, socket.MSG_PEEK)[1]:
                seconds, nanoseconds = struct.unpack("ll", stamp)
                self.arrived = seconds + nanoseconds / 1e9
        super().handle_one_request()

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        host = self.headers["Host"].split(":")[0]
        self.server.hits.append(Hit(host, self.path, self.arrived or time.monotonic(), self.headers, sent))
        reply = self.server.pages.get(self.path, self.server.pages.get("*"))
        reply = reply(self) if callable(reply) else reply
        reply = (404, {}, "") if reply is None else reply
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Type": "text/html", "Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_POST = do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Web(http.server.ThreadingHTTPServer):
    request_queue_size = 512
    has_exact_times = False

    def __init__(self, address="127.0.0.1", tls=None):
        super().__init__((address, 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.pages, self.hits = {}, []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def take_exact_times(self):
        """From the kernel, since a thread may be late for a request whose client has not waited for it."""
        self.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        self.has_exact_times = True

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def url(self, path="/", host="a.test"):
        return f"http://{host}:{self.server_port}{path}"

    def least_gap(self):
        times = collections.defaultdict(list)
        for hit in self.hits:
            times[hit.host].append(hit.at)
        return min(b - a for seen in map(sorted, times.values()) for a, b in zip(seen, seen[1:]))


def replay(browser, url, condition, version="2.6.1"):
    """Opens site.wacz in ReplayWeb.page, and waits for an element `e` that meets the condition."""
    def script(name):
        return 200, {"Content-Type": "text/javascript"}, (NODE_TOOLS / f"viewer-{version}" / name).read_bytes()

    with Web() as viewer:
        viewer.pages = {
            "/": f'<script src=ui.js></script><replay-web-page source=site.wacz url="{url}"></replay-web-page>',
            "/ui.js": script("ui.js"),
            "/site.wacz": (200, {"Content-Type": "application/zip"}, pathlib.Path("site.wacz").read_bytes()),
            "*": lambda request: script("sw.js") if request.path.startswith("/replay/sw.js") else None}
        browser.get(viewer.url(host="127.0.0.1"))
        wait_for(lambda: browser.execute_script(f"""
            const look = root => [...root.querySelectorAll('*')].some(e => {condition} ||
                (e.shadowRoot || e.contentDocument) && look(e.shadowRoot ?? e.contentDocument));
            return look(document);"""))
        viewer.shutdown()


class Tiptoe:
    """Runs commands in the current folder, and ends what it has started."""

    def __init__(self):
        self.started = []

    def __call__(self, *arguments, code=0, under=()):
        done = subprocess.run([*under, TIPTOE, *map(str, arguments)], capture_output=True, timeout=240,
                              errors="surrogateescape")
        assert done.returncode == code or (code is None and done.returncode in (0, 1)), done.stderr
        return done

    def crawl(self, *arguments, **options):
        return self("crawl", *LOCAL, *arguments, **options)

    def rows(self, *arguments, **options):
        return [json.loads(line) for line in self("export", *arguments, **options).stdout.splitlines()]

    def status(self, *arguments):
        return json.loads(self("status", "--json", *arguments).stdout)

    def start(self, *arguments):
        return self.start_program(TIPTOE, "crawl", *LOCAL, *arguments)

    def start_nats(self, *options):
        """One server with JetStream. Gives its port."""
        port = free_port()
        self.start_program("nats-server", "-js", "-a", "127.0.0.1", "-p", port, "-sd", "nats", *options, port=port)
        return port

    def start_program(self, *command, port=None, **options):
        if not shutil.which(command[0]):
            pytest.skip(f"{command[0]} is not installed")
        self.started.append(subprocess.Popen(list(map(str, command)), **options))
        wait_for(lambda: not port or listens(port))
        return self.started[-1]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("own_network") and subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("user namespaces are not allowed here")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if os.environ.get("CI") and report.skipped and "../shared" not in str(report.longrepr[2]):
        report.outcome, report.longrepr = "failed", f"In CI this may not be skipped: {report.longrepr[2]}"


def pytest_configure(config):
    config.addinivalue_line("markers", "own_network: runs in a network namespace of its own, with only loopback")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not pyfuncitem.get_closest_marker("own_network") or os.environ.get("IN_OWN_NETWORK"):
        return None
    test = f"{pyfuncitem.path}::{pyfuncitem.name}"
    subprocess.run(["unshare", "-rnm", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-m",
                    "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", test],
                   env={**os.environ, "IN_OWN_NETWORK": "1", "TIPTOE": TIPTOE}, check=True)
    return True


@pytest.fixture
def web():
    with Web() as server:
        yield server
        server.shutdown()


@pytest.fixture
def tiptoe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = Tiptoe()
    yield runner
    for process in runner.started:
        process.kill()
        process.wait()


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,1000",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(flag)
    with webdriver.Chrome(options=options, service=webdriver.chrome.service.Service("chromedriver")) as chrome:
        yield chrome


@pytest.fixture
def nginx(tiptoe, tmp_path):
    """Serves ./site over HTTP/2 and TLS, with a certificate in cert.pem. Gives the site's URL."""
    port = free_port()
    make_certificate("a.test")
    (tmp_path / "site").mkdir()
    folders = "".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {folders} default_type text/html;"
        f"log_format short '$status $uri'; access_log access.log short; gzip on; server {{ root site;"
        f"listen 127.0.0.1:{port} ssl http2; ssl_certificate cert.pem; ssl_certificate_key key.pem; }} }}")
    tiptoe.start_program("nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr", port=port)
    return f"https://a.test:{port}/"
