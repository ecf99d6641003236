"""Compares three nodes with one machine: CPU a page, and wall time against slow servers."""
import http.server
import os
import threading
import time
from pathlib import Path

from harness import LOCAL, finish, free_port, manual, nginx, run, server, start, write_seeds

HOSTS = 30


def compare(name: str, options: str) -> None:
    alone = run(f"crawl seeds.txt {LOCAL} {options} --dir {name}")
    port = free_port()
    with server(f"nats-server -js -a 127.0.0.1 -p {port} -sd {name}-nats", port) as nats:
        began = time.monotonic()
        nodes = [start(f"crawl seeds.txt {LOCAL} {options} --cluster nats://127.0.0.1:{port} --dir {name}{n}")
                 for n in range(3)]
        cpu = sum(finish(node).cpu for node in nodes)
        wall = time.monotonic() - began
        ticks = Path(f"/proc/{nats.pid}/stat").read_text().split()[13:15]
    nats_cpu = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    print(f"{name}: alone {alone.wall:.1f} s, {alone.cpu:.2f} CPU s; "
          f"three nodes {wall:.1f} s, {cpu:.2f} CPU s and NATS {nats_cpu:.2f}", flush=True)


def time_journal(count: int) -> None:
    urls = (f"http://h{n % 10000}.test/{n * 2654435761 % 2**32:x}/{n}/".ljust(60, "x") for n in range(count))
    Path("many.txt").write_text("\n".join(urls))
    port = free_port()
    with server(f"nats-server -js -a 127.0.0.1 -p {port} -sd journal-nats", port):
        print(f"journal: {count / run(f'add many.txt --cluster nats://127.0.0.1:{port}').wall:.0f} URLs a second")


class SlowSite(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(0.1)
        links = "".join(f"<a href={n}>" for n in range(4))
        self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{self.headers}{self.path}{links}".encode())


time_journal(1_000_000)

# The manual's pages have about 25 links each, so three more make a tenth that cross hosts.
choices = "".join(f"{100 / HOSTS:.2f}% {n};" for n in range(1, HOSTS)) + "* 0;"
others = "".join(f'split_clients "{n}$host$uri" $other{n} {{ {choices} }}' for n in range(3))
crossing = "".join(f'<a href="http://h$other{n}.test:$server_port$uri">x</a>' for n in range(3))
with nginx(manual(crossing), others) as web:
    write_seeds(HOSTS, web)
    compare("manuals", "")

with http.server.ThreadingHTTPServer(("127.0.0.1", 0), SlowSite) as slow:
    slow.socket.listen(128)
    threading.Thread(target=slow.serve_forever, daemon=True).start()
    write_seeds(1500, slow.server_port)
    compare("slow", "--connections 6")
