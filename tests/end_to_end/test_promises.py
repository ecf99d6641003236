"""What the docs show works, and a folder of each released format still opens whole."""
import gzip
import json
import pathlib
import re
import shlex
import time

import pytest
from conftest import TIPTOE, page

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
