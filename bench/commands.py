"""Times each command, the dashboard's API and a cluster's reads. Each argument is a number of pages, which are
of about 4 KB and lie on hosts of 1,000. For the API, a host for every ten pages is queued too."""
import json
import os
import shutil
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from harness import LOCAL, TIPTOE, free_port, nginx, run, server, start, write_seeds
from sites import linked_as_tree

PAGES_A_HOST = 1000
COMMANDS = """status
status --host h0.test
explain {url}
cat {url}
config
changes
changes --limit none
report
block h0.test
unblock h0.test
set delay 0
add {url}
retry
export --format csv
export --format skipped
export --format files --output out/files
export --output out/a.warc.gz
export --output out/a.wacz
export --output out/a.jsonl.zst
export --format links
export --format markdown --main-content --output out/notes
export --near-duplicates mark
export --format chunks
export --contains vacuum --fields url
export --format mirror --output out/mirror
verify
verify --repair
compact
recrawl
check seeds.txt {local} --exclude (css|svg)$|//(?!h)""".splitlines()
ADDRESSES = """api/totals api/status api/hosts api/hosts?sort=name&state=waiting api/host?host=h0.test
api/explain?url={url} api/page?url={url} api/changes api/pages api/pages?contains=nowhere api/settings feed.atom
metrics""".split()
CLUSTER_READS = ["status", "explain {url}", "cat {url}", "export --format csv"]


def time_commands(url: str) -> None:
    for command in COMMANDS:
        os.mkdir("out")
        print(f"{run(command.format(url=url, local=LOCAL))}  {command}", flush=True)
        shutil.rmtree("out")


def time_api(url: str) -> None:
    port = free_port()
    write_seeds(pages // 10, port)
    shutil.copytree("tiptoe-crawl", "served")
    run("add seeds.txt --dir served")
    with server(f"{TIPTOE} serve --listen {port} --dir served", port):
        for address in ADDRESSES:
            began = time.monotonic()
            urllib.request.urlopen(f"http://127.0.0.1:{port}/{address.format(url=url)}").read()
            print(f"{time.monotonic() - began:7.3f} s  /{address}", flush=True)
    shutil.rmtree("served")


def has_finished(cluster: str) -> bool:
    status = subprocess.run([TIPTOE, "status", "--json", *cluster.split()], capture_output=True).stdout
    return bool(status) and json.loads(status)["state"] == "finished"


def time_cluster(url: str) -> None:
    port = free_port()
    cluster = f"--cluster nats://127.0.0.1:{port}"
    with server(f"nats-server -js -a 127.0.0.1 -p {port} -sd nats", port):
        began, node = time.monotonic(), start(f"crawl --stay {cluster}")
        while not has_finished(cluster):
            time.sleep(0.2)
        print(f"{time.monotonic() - began:7.3f} s  joining a cluster")
        for command in CLUSTER_READS:
            print(f"{run(f'{command.format(url=url)} {cluster}')}  {command} --cluster", flush=True)
        node.terminate()
        node.wait()
    shutil.rmtree("nats")


os.mkdir("site")
for name, body in linked_as_tree(PAGES_A_HOST, 5000).items():
    Path("site", name).write_bytes(body)
# Common words become the host's name, so that the hosts' pages are not even nearly the same.
marks = "".join(f"sub_filter ' {word} ' ' $host ';" for word in "the of a is to and in".split())
with nginx(f"root site; sub_filter_once off; sub_filter_last_modified on; {marks}"
           "sub_filter '</body>' '<p>$host$uri</body>';") as web:
    for pages in map(int, sys.argv[1:] or ["10000", "1000000"]):
        write_seeds(pages // PAGES_A_HOST, web)
        print(f"{pages} pages\n{run(f'crawl seeds.txt {LOCAL}')}  crawl", flush=True)
        for measure in (time_commands, time_api, time_cluster):
            measure(f"http://h0.test:{web}/7.html")
        shutil.rmtree("tiptoe-crawl")
