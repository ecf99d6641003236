"""Times tiptoe beside other crawlers against nginx, and counts from nginx's log what each really fetched."""
import argparse
import collections
import gzip
import json
import os
import re
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path

import sites
from harness import ROOT, TIPTOE, dns_server, nginx_server

TRUSTED = "/etc/ssl/certs/ca-certificates.crt"
NAMES_A_CERTIFICATE = 20
SLOW_CRAWLERS = ("scrapy", "spider")
Figures = dict[str, float]


@dataclass
class Workload:
    site: sites.Site
    hosts: int
    secure: bool = True  # HTTPS and gzip, as most of the web is served.
    delay: float = 0


WORKLOADS = {
    "secure": Workload(sites.manuals, 12),
    "plain": Workload(sites.manuals, 12, secure=False),
    "wide": Workload(sites.small, 2000, delay=1),
    "sqlite": Workload(sites.sqlite, 12),
    "shop": Workload(sites.shop, 12),
}


def write_site(host: str, pages: dict[str, bytes]) -> None:
    """Each page is marked, so that no two are the same."""
    for name, body in pages.items():
        body = re.sub(rb"^<\?xml[^>]*>", b"", body)  # spider finds no links after one.
        body += f"<p>{host}/{name}</p>".encode()
        path = Path("sites", host, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body)
        Path(f"{path}.gz").write_bytes(gzip.compress(body, 5))
    Path("sites", host, "robots.txt").write_text("User-agent: *\nDisallow: /private/\n")


def make_certificate(name: str, options: str = "") -> None:
    subprocess.run(f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} "
                   f"-keyout {name}.key -out {name}.pem {options}".split(), check=True, capture_output=True)


def secure_server(names: list[str]) -> str:
    make_certificate(names[0], "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE "
                               f"-addext subjectAltName=DNS:{',DNS:'.join(names)}")
    return (f"server {{ listen 443 ssl; server_name {' '.join(names)}; gzip_static on;"
            f"ssl_certificate {names[0]}.pem; ssl_certificate_key {names[0]}.key; }}\n")


def prepare(load: Workload) -> str:
    """Writes the sites, their seeds and their addresses. Gives nginx's directives."""
    hosts = [f"h{n}.test" for n in range(load.hosts)]
    shutil.rmtree("sites", ignore_errors=True)
    for n, host in enumerate(hosts):
        write_site(host, load.site(n))
    Path("seeds.txt").write_text("".join(f"http{'s' * load.secure}://{host}/index.html\n" for host in hosts))
    Path("hosts").write_text("".join(f"127.1.{n // 250}.{1 + n % 250} {host}\n" for n, host in enumerate(hosts)))
    groups = (hosts[first:first + NAMES_A_CERTIFICATE] for first in range(0, load.hosts, NAMES_A_CERTIFICATE))
    return ("log_format timed '$msec $status $host $uri'; root sites/$host; sendfile on; ssl_protocols TLSv1.3;"
            "server_names_hash_max_size 65536; access_log access.log timed; server { listen 80 backlog=8192; }"
            "server { listen 443 ssl backlog=8192; ssl_reject_handshake on; }" + "".join(map(secure_server, groups)))


def command_of(crawler: str, load: Workload) -> list[str]:
    return {
        "tiptoe": f"{TIPTOE} crawl seeds.txt --dir out --delay {load.delay} --allow-private",
        # It sometimes idles for minutes after its last page.
        "wget2": f"timeout {20 + load.hosts // 50} wget2 -q -r -l 0 --max-threads {load.hosts} --wait {load.delay} "
                 f"--no-ocsp --no-hsts --no-hpkp --no-tcp-fastopen --ca-certificate {TRUSTED} -P out -i seeds.txt "
                 "--ignore-tags img/src,script/src,link/href,object/data",  # The others fetch no assets either.
        "scrapy": f"/usr/bin/python3 {ROOT}/bench/rivals/with_scrapy.py seeds.txt {load.delay} out",
        "spider": f"env NODE_PATH={ROOT}/build/spider/node_modules node {ROOT}/bench/rivals/with_spider.cjs "
                  f"seeds.txt {load.delay}",
    }[crawler].split()


def read_log(delay: float) -> Figures:
    pages, times = set(), collections.defaultdict(list)
    for at, status, host, path in (line.split(" ", 3) for line in Path("access.log").read_text().splitlines()):
        times[host].append(float(at))
        if status == "200" and path.endswith(".html"):
            pages.add((host, path))
    return {"pages": len(pages), "requests": sum(map(len, times.values())),
            "too soon": sum(b - a < 0.97 * delay for seen in times.values() for a, b in zip(seen, seen[1:]))}


def check_stored(pages: float) -> None:
    rows = subprocess.check_output([TIPTOE, *"export --dir out --all --status 200 --fields url".split()])
    stored = sum(".html" in json.loads(row)["url"] for row in rows.splitlines())
    if stored < pages:
        raise SystemExit(f"tiptoe stored {stored} of the {pages} pages that it fetched")


def measure(crawler: str, load: Workload) -> Figures:
    shutil.rmtree("out", ignore_errors=True)
    os.truncate("access.log", 0)
    began = time.monotonic()
    process = subprocess.Popen(["/usr/bin/time", "-qo", "used", "-f", "%U %S %M", *command_of(crawler, load)],
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    process.wait()
    wall = time.monotonic() - began
    user, system, peak_kib = map(float, Path("used").read_text().split())
    served = read_log(load.delay)
    if crawler == "tiptoe":
        check_stored(served["pages"])
    return {**served, "wall s": wall, "CPU s": user + system, "pages per CPU s": served["pages"] / (user + system),
            "peak MiB": peak_kib / 1024, "disk MiB": sum(p.stat().st_blocks for p in Path("out").rglob("*")) / 2048}


def compare(load: Workload, crawlers: list[str], runs: int) -> dict[str, Figures]:
    results = collections.defaultdict(list)
    directives = prepare(load)
    with nginx_server(directives, 80), dns_server(f"--addn-hosts={Path.cwd()}/hosts"):
        for run in range(runs):
            for crawler in crawlers:
                if not run or crawler not in SLOW_CRAWLERS:
                    results[crawler].append(measure(crawler, load))
    return {crawler: {name: statistics.median(each[name] for each in figures) for name in figures[0]}
            for crawler, figures in results.items()}


def trust_our_authority() -> None:
    """Within bench/run's namespaces, our authority stands in for the machine's."""
    make_certificate("ca")
    Path("trusted.pem").write_text(Path(TRUSTED).read_text() + Path("ca.pem").read_text())
    subprocess.run(["mount", "--bind", "trusted.pem", TRUSTED], check=True)
    os.environ["SSL_CERT_FILE"] = TRUSTED


def draw(results: dict[str, dict[str, Figures]], crawlers: list[str], path: Path) -> None:
    rows = [["workload", *crawlers]]
    rows += [[name, *(f"{figures[c]['pages per CPU s']:.0f}" for c in crawlers)] for name, figures in results.items()]
    Path("chart.txt").write_text("".join(" ".join(row) + "\n" for row in rows))
    subprocess.run(["gnuplot", "-e", f"set terminal svg size 720,320 background 'white'; set output '{path}';"
                    "set style data histograms; set style fill solid noborder; set border 3; set tics nomirror;"
                    "set yrange [0:*]; set grid ytics; set key outside; set ylabel 'Pages per CPU second';"
                    f"plot for [i=2:{len(crawlers) + 1}] 'chart.txt' using i:xtic(1) title columnheader"], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    parser.add_argument("--crawlers", default="tiptoe,wget2,spider,scrapy")
    parser.add_argument("--runs", type=int, default=5, help="spider and Scrapy, which take minutes, run once")
    parser.add_argument("--hosts", type=int, help="in place of the workload's own number")
    options = parser.parse_args()
    crawlers = options.crawlers.split(",")
    trust_our_authority()
    results = {}
    for name in options.workloads:
        load = replace(WORKLOADS[name], hosts=options.hosts or WORKLOADS[name].hosts)
        results[name] = compare(load, crawlers, options.runs)
        for crawler, figures in results[name].items():
            print(f"{name} {crawler}:", ", ".join(f"{round(value, 2):g} {unit}" for unit, value in figures.items()),
                  flush=True)
    draw(results, crawlers, ROOT / "build/peers.svg")
    print("The chart is build/peers.svg")


main()
