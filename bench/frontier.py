"""Times a generated frontier of 60-character URLs. Each argument is URLS:HOSTS."""
import os
import shutil
import sys

from harness import LOCAL, nginx, run

PAGES = 100_000


def url(n: int, hosts: int, port: int) -> str:
    return f"http://h{n % hosts}.test:{port}/{n * 2654435761 % 2**32:x}/{n}/".ljust(60, "x")


with nginx("location / { return 200 '$host$uri'; } location = /robots.txt { return 404; }") as port:
    for argument in sys.argv[1:] or ["1000000:100000", "10000000:100000", "10000000:1"]:
        count, hosts = map(int, argument.split(":"))
        with open("seeds.txt", "w") as seeds:
            seeds.writelines(url(n, hosts, port) + "\n" for n in range(count))
        add = run("add seeds.txt")
        size = os.stat("tiptoe-crawl/data.mdb").st_blocks * 512
        print(f"{count} URLs, {hosts} hosts: {size / count:.0f} B a URL on disk, {add.written / count:.0f} B written")
        print(f"{add}  add\n{run('status')}  status\n{run('explain ' + url(count // 2, hosts, port))}  explain")
        print(f"{run(f'crawl {LOCAL} --max-pages 1')}  resume, for one page")
        crawl = run(f"crawl {LOCAL} --max-pages {PAGES}")
        print(f"{crawl}  crawl {PAGES} pages, with {crawl.written / PAGES:.0f} B written for each")
        print(f"{run(f'crawl {LOCAL} --max-pages {2 * PAGES} --memory 64M')}  as many more, with --memory 64M",
              flush=True)
        shutil.rmtree("tiptoe-crawl")
