"""Crawls a web without end from 1,000 hosts, and prints what a page costs in each fifth of the crawl."""
import argparse
import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from harness import PROGRAMS, TIPTOE, dns_server, server

MOST_WRITTEN = 32 << 30
TIPTOE_CRAWL = f"{TIPTOE} crawl seeds.txt --dir out --scope any --delay 0 --allow-private"
COMMANDS = {
    "tiptoe": TIPTOE_CRAWL,
    "node": f"{TIPTOE_CRAWL} --cluster nats://127.0.0.1:4222",
    "wget2": "wget2 -q -r -l 0 --span-hosts --max-threads 16 -P out -i seeds.txt",
}


@dataclass
class Sample:
    pages: int
    wall: float
    cpu: float
    written: int
    anonymous_kib: int

    def since(self, first: "Sample") -> str:
        pages = max(self.pages - first.pages, 1)
        return (f"{self.pages:8} pages: {pages / (self.wall - first.wall):5.0f} a second, "
                f"{pages / (self.cpu - first.cpu):5.0f} a CPU second, "
                f"{(self.written - first.written) / pages / 1024:5.1f} KiB written each, "
                f"{self.anonymous_kib >> 10} MiB")


def sample(crawler: int, web: subprocess.Popen[bytes]) -> Sample:
    assert web.stdout
    web.send_signal(signal.SIGUSR1)
    ticks = sum(map(int, Path(f"/proc/{crawler}/stat").read_text().rpartition(")")[2].split()[11:15]))
    text = Path(f"/proc/{crawler}/io").read_text() + Path(f"/proc/{crawler}/status").read_text()
    counts = dict(re.findall(r"^(\w+):\s+(\d+)", text, re.MULTILINE))
    return Sample(int(web.stdout.readline()), time.monotonic(), ticks / os.sysconf("SC_CLK_TCK"),
                  int(counts["wchar"]), int(counts["RssAnon"]))


def measure(name: str, pages: int) -> None:
    nats = server("nats-server -js -a 127.0.0.1 -sd nats", 4222) if name == "node" else contextlib.nullcontext()
    with nats, server(f"{PROGRAMS}/bench_endless_web", 80, subprocess.PIPE) as web:
        crawler = subprocess.Popen(COMMANDS[name].split(), stderr=subprocess.DEVNULL)
        marks = [sample(crawler.pid, web)]
        while len(marks) <= 5 and crawler.poll() is None and marks[-1].written < MOST_WRITTEN:
            time.sleep(0.1)
            now = sample(crawler.pid, web)
            if now.pages * 5 >= pages * len(marks) or now.written >= MOST_WRITTEN:
                print(now.since(marks[-1]), flush=True)
                marks.append(now)
        crawler.kill()
        crawler.wait()
    print(marks[-1].since(marks[0]), f"in all, for {name}", flush=True)
    for folder in ("out", "nats"):
        shutil.rmtree(folder, ignore_errors=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("runs", nargs="*", default=["tiptoe:200000", "node:200000", "wget2:20000"], help="CRAWLER:PAGES")
runs = parser.parse_args().runs
Path("seeds.txt").write_text("".join(f"http://site{n}.test/\n" for n in range(1000)))
with dns_server("--address=/test/127.0.0.1"):
    for run in runs:
        measure(run.partition(":")[0], int(run.partition(":")[2]))
