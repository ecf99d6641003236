"""Times each command and export format, on a crawl of each given number of copies of the manual."""
import os
import shutil
import sys

from harness import LOCAL, manual, nginx, run, write_seeds

COMMANDS = """status
explain {url}
cat {url}
report
changes
export --fields url,title
export --fields url,links
export --fields url,html
export --format links
export --format files --output out/files
export --output out/a.warc.gz
export --output out/a.wacz
export
export --fields url,markdown --main-content
export --format csv
export --near-duplicates mark
verify
compact
recrawl""".splitlines()

with nginx(manual()) as port:
    for hosts in map(int, sys.argv[1:] or ["1", "10"]):
        write_seeds(hosts, port)
        os.mkdir("out")
        print(f"{hosts} copies\n{run(f'crawl seeds.txt {LOCAL}')}  crawl")
        for command in COMMANDS:
            print(f"{run(command.format(url=f'http://h0.test:{port}/sql-select.html'))}  {command}", flush=True)
        shutil.rmtree("out")
        shutil.rmtree("tiptoe-crawl")
