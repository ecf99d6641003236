"""What the docs show works, and a folder of each released format still opens whole."""
import gzip
import json
import pathlib
import re
import shlex
import subprocess
import time

import pytest
from conftest import LOCAL, TIPTOE, page

HERE = pathlib.Path(__file__).resolve().parent
JOBS = {heading: "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)) for heading, text in
        re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", (HERE.parents[1] / "docs/jobs.md").read_text(), re.DOTALL | re.M)}
# The file that each job leaves, and what that must hold. "printed" is its standard output.
RESULTS = {
    "A documentation site to Markdown": ("notes/*/docs/a.md", "# Lamp"),
    "A search index that stays fresh": ("chunks.jsonl", '"headings":["Lamp"]'),
    "A table of products": ("products.csv", '/docs/a","Lamp","9.50"'),
    "An archive": ("site.wacz", "archive/data.warc.gz"),
    "A copy that opens from disk": ("copy/*/index.html", 'href="docs/index.html"'),
    "Large files": ("data.tar", "many bytes"),
    "Broken links": ("printed", '"url":"public/gone"'),
    "A broad crawl from a list of domains": ("pages.jsonl.zst", "/docs/a"),
    "Watching for changes": ("printed", "/docs/a"),
}


@pytest.mark.parametrize("job", [heading for heading, commands in JOBS.items() if commands])
def test_a_job_from_the_manual(tiptoe, web, job):
    web.pages = {"/": page("Home", "/docs/", "/gone"), "/docs/": page("Docs", "/docs/a"),
                 "/docs/a": "<h1>Lamp</h1><p>It gives light.</p><meta itemprop=price content=9.50>",
                 "/data.tar": (200, {"Content-Type": "application/x-tar"}, "many bytes")}
    pathlib.Path("domains.csv").write_text(f"1,{web.url()}\n")
    pathlib.Path("public").mkdir()
    pathlib.Path("public/index.html").write_text(page("Home", "gone"))
    for line in JOBS[job].replace("https://example.com/", web.url()).splitlines():
        line, _, name = line.partition(" > ")
        _, command, *arguments = shlex.split(line, comments=True)
        done = tiptoe(command, *(LOCAL if command in ("crawl", "check") else []), *arguments, code=command == "check")
        pathlib.Path(name or "printed").write_text(done.stdout)
    pattern, expected = RESULTS[job]
    [file] = pathlib.Path().glob(pattern)
    assert expected.encode() in (subprocess.check_output(["zstd", "-dc", file]) if file.suffix == ".zst"
                                 else file.read_bytes())


@pytest.mark.parametrize("fixture", sorted(HERE.glob("formats/*.mdb.gz")), ids=lambda path: path.name)
def test_a_released_folder_opens_whole(tiptoe, fixture):
    pathlib.Path("tiptoe-crawl").mkdir()
    pathlib.Path("tiptoe-crawl/data.mdb").write_bytes(gzip.decompress(fixture.read_bytes()))
    expected = json.loads(fixture.with_name(fixture.name.replace("mdb.gz", "json")).read_text())
    for command in ("verify", "compact"):
        tiptoe(command)
        for arguments, rows in expected.items():
            assert tiptoe.rows(*arguments.split()) == rows


def test_a_folder_of_format_1_is_whole_whenever_its_migration_is_killed(tiptoe):
    arguments, rows = next(iter(json.loads((HERE / "formats/1.json").read_text()).items()))
    for n in range(25):
        folder = pathlib.Path(str(n))
        folder.mkdir()
        (folder / "data.mdb").write_bytes(gzip.decompress((HERE / "formats/1.mdb.gz").read_bytes()))
        writer = tiptoe.start_program(TIPTOE, "block", "other.test", "--dir", folder)
        time.sleep(0.002 * n)
        writer.kill()
        writer.wait()
        tiptoe("verify", "--dir", folder)
        tiptoe("block", "other.test", "--dir", folder)
        tiptoe("verify", "--dir", folder)
        assert tiptoe.rows(*arguments.split(), "--dir", folder) == rows
