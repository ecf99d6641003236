"""What the benchmarks share: timing a command, and a web of real pages on loopback."""
import contextlib
import os
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sites import POSTGRES

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "build/release/bench"
TIPTOE = os.environ.get("TIPTOE", str(ROOT / "build/release/tiptoe"))
LOCAL = "--resolve *.test:127.0.0.1 --allow-private --address-delay 0 --delay 0"
for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[variable]


@dataclass
class Cost:
    wall: float
    cpu: float
    anonymous_mib: float
    written: int

    def __str__(self) -> str:
        return f"{self.wall:7.3f} s {self.cpu:7.2f} CPU s {self.anonymous_mib:5.0f} MiB {self.written >> 20:6} written"


def start(arguments: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen([TIPTOE, *arguments.split()], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def finish(process: subprocess.Popen[bytes]) -> Cost:
    began, peak = time.monotonic(), 0
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        found = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = max(peak, int(found[1]) if found else 0)
        time.sleep(min(0.02, (time.monotonic() - began) / 50))
    wall = time.monotonic() - began
    # The bytes given to write(). The kernel's count of blocks is of whole folios, however little of one changed.
    written = int(Path(f"/proc/{process.pid}/io").read_text().split()[3])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{process.args!r} failed")
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak / 1024, written)


def run(arguments: str) -> Cost:
    return finish(start(arguments))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def server(command: str, port: int, stdout: int | None = None) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen(command.split(), stdout=stdout, stderr=subprocess.DEVNULL)
    try:
        while process.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield process
    finally:
        process.terminate()
        process.wait()


def dns_server(names: str) -> contextlib.AbstractContextManager[subprocess.Popen[bytes]]:
    """Within bench/run's namespaces, it stands in for the machine's."""
    Path("resolv.conf").write_text("nameserver 127.0.0.1\n")
    subprocess.run(["mount", "--bind", "resolv.conf", "/etc/resolv.conf"], check=True)
    return server("dnsmasq --no-daemon --conf-file=/dev/null --no-resolv --no-hosts --local=/#/ --local-ttl=300 "
                  f"--bind-interfaces --listen-address=127.0.0.1 {names}", 53)


def nginx_server(http: str, port: int) -> contextlib.AbstractContextManager[subprocess.Popen[bytes]]:
    folders = "".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    Path("nginx.conf").write_text(
        "daemon off; master_process off; user root; pid nginx.pid; events { worker_connections 16000; }"
        f"http {{ {folders} log_not_found off; types {{ text/css css; text/plain txt; }} default_type text/html;"
        f"keepalive_requests 1000000; {http} }}")
    return server(f"nginx -p {Path.cwd()} -c nginx.conf -e stderr", port)


@contextlib.contextmanager
def nginx(site: str, http: str = "") -> Iterator[int]:
    """Serves every host name with the directives in `site`. Gives the port."""
    port = free_port()
    with nginx_server(f"access_log off; {http} server {{ listen 127.0.0.1:{port} backlog=8192; {site} }}", port):
        yield port


def manual(more: str = "") -> str:
    """The PostgreSQL manual, marked so that no two hosts have the same page."""
    return f"root {POSTGRES}; sub_filter '</body>' '<p>$host</p>{more}</body>';"


def write_seeds(hosts: int, port: int) -> None:
    Path("seeds.txt").write_text("".join(f"http://h{n}.test:{port}/index.html\n" for n in range(hosts)))
