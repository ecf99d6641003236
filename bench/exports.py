"""Times exports against the crawl that made them and against gumbo alone. Each argument is a number of copies
of the PostgreSQL manual."""
import os
import shutil
import subprocess
import sys

from harness import LOCAL, PROGRAMS, manual, nginx, run, write_seeds
from sites import POSTGRES

WITHOUT_TREE = ["--format csv", "--format links", "--fields url,html", "--output out/a.warc.gz", "--output out/a.wacz",
                "--format files --output out/files"]
WITH_TREE = ["", "--fields url,links", "--fields url,markdown --main-content", "--near-duplicates mark"]

with nginx(manual()) as port:
    for copies in map(int, sys.argv[1:] or ["10", "100"]):
        write_seeds(copies, port)
        os.mkdir("out")
        print(f"{copies} copies\n{run(f'crawl seeds.txt {LOCAL}')}  crawl")
        for options in WITHOUT_TREE:
            print(f"{run(f'export {options}')}  export {options}", flush=True)
        for options in WITH_TREE:
            parsing = float(subprocess.check_output([PROGRAMS / "bench_gumbo", *POSTGRES.glob("*.html")]))
            cost, least = run(f"export {options}"), parsing * copies / len(os.sched_getaffinity(0))
            print(f"{cost}  export {options}: {cost.wall / least:.2f} times gumbo's time a core", flush=True)
        shutil.rmtree("out")
        shutil.rmtree("tiptoe-crawl")
