"""Times exports against the crawl that made them. Each argument is a number of copies of the PostgreSQL manual."""
import os
import shutil
import sys

from harness import LOCAL, manual, nginx, run, write_seeds

EXPORTS = ["--format csv", "--format links", "--output out/a.warc.gz", "--output out/a.wacz",
           "--format files --output out/files", "", "--fields url,markdown --main-content",
           "--fields url,markdown --main-content --threads 1", "--near-duplicates mark"]

with nginx(manual()) as port:
    for copies in map(int, sys.argv[1:] or ["10", "100"]):
        write_seeds(copies, port)
        os.mkdir("out")
        print(f"{copies} copies\n{run(f'crawl seeds.txt {LOCAL}')}  crawl")
        for options in EXPORTS:
            print(f"{run(f'export {options}')}  export {options}", flush=True)
        shutil.rmtree("out")
        shutil.rmtree("tiptoe-crawl")
