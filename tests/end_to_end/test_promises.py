"""What the docs show works, and a folder of each released format still opens whole."""
import gzip
import json
import pathlib
import re
import shlex

import pytest
from conftest import page

HERE = pathlib.Path(__file__).resolve().parent
JOBS = re.findall(r"```sh\n(.*?)```", (HERE.parents[1] / "docs/jobs.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("job", JOBS, ids=range(len(JOBS)))
def test_a_job_from_the_manual(tiptoe, web, job):
    web.pages = {"/": page("Home", "/docs/", "/gone"), "/docs/": page("Docs", "/docs/a"), "/docs/a": page("A")}
    pathlib.Path("domains.csv").write_text(f"1,{web.url()}\n")
    for line in job.replace("https://example.com/", web.url()).splitlines():
        _, command, *arguments = shlex.split(line, comments=True)
        done = tiptoe.crawl(*arguments) if command == "crawl" else tiptoe(command, *arguments)
    assert done.stdout or pathlib.Path(arguments[arguments.index("--output") + 1]).exists()


@pytest.mark.parametrize("fixture", sorted(HERE.glob("formats/*.mdb.gz")), ids=lambda path: path.name)
def test_a_released_folder_opens_whole(tiptoe, fixture):
    pathlib.Path("tiptoe-crawl").mkdir()
    pathlib.Path("tiptoe-crawl/data.mdb").write_bytes(gzip.decompress(fixture.read_bytes()))
    expected = json.loads(fixture.with_name(fixture.name.replace("mdb.gz", "json")).read_text())
    for command in ("verify", "compact"):
        tiptoe(command)
        for arguments, rows in expected.items():
            assert tiptoe.rows(*arguments.split()) == rows
