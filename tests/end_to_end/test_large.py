"""Bodies that are larger than memory, and downloads that break off."""
import gzip
import hashlib
import json
import pathlib
import random
import re
import subprocess
import time
import zipfile

import pytest
from conftest import LOCAL, TIPTOE, page, wait_for

MIB = 1 << 20
BINARY = {"Content-Type": "application/octet-stream"}
NOISE = random.Random(1).randbytes(3 * MIB)


def peak_mib(*arguments, stdout=subprocess.DEVNULL):
    process, peak = subprocess.Popen([TIPTOE, *map(str, arguments)], stdout=stdout), 0
    while process.poll() is None:
        found = re.search(r"RssAnon:\s+(\d+)", pathlib.Path(f"/proc/{process.pid}/status").read_text())
        peak = max(peak, int(found[1]) >> 10 if found else 0)
        time.sleep(0.005)
    assert process.returncode == 0
    return peak


def test_large_bodies_pass_through_every_command_in_little_memory(tiptoe, web):
    text = page("Long", "/first") + "<p>and so on" * (4 * MIB) + "<a href=/last></a>"
    bodies = {"/": page("Home", "/noise", "/copy", "/zeros", "/text").encode(), "/noise": NOISE * 50,
              "/copy": NOISE * 50, "/zeros": bytes(200 * MIB), "/text": text.encode(), "/last": b"<p>last"}
    web.pages = {**bodies, "/noise": (200, BINARY, bodies["/noise"]), "/copy": (200, BINARY, bodies["/copy"]),
                 "/zeros": (200, {**BINARY, "Content-Encoding": "gzip"}, gzip.compress(bodies["/zeros"], 1))}
    memory = ("--memory", "64M")
    peaks = [peak_mib("crawl", *LOCAL, web.url(), "--types", "all", "--max-size", "2G", "--threads", 8, *memory),
             peak_mib("recrawl"), peak_mib("verify"), peak_mib("compact"),
             *(peak_mib("export", *memory, "--format", kind, "--output", f"out.{kind}")
               for kind in ("jsonl", "files", "mirror", "wacz", "warc"))]
    with open("cat", "wb") as out:
        peaks.append(peak_mib("cat", web.url("/noise"), stdout=out))
    if b"san" not in subprocess.check_output(["ldd", TIPTOE]):
        assert max(peaks) < 100, peaks
    assert pathlib.Path("cat").read_bytes() == bodies["/noise"]
    assert {row["url"]: row["sha256"] for row in tiptoe.rows("--all", "--status", 200, "--fields", "url,sha256")} == {
        web.url(path): hashlib.sha256(body).hexdigest() for path, body in bodies.items()}
    for path in ("noise", "copy", "zeros"):
        assert next(pathlib.Path("out.files").rglob(path)).read_bytes() == bodies["/" + path]
    with zipfile.ZipFile("out.wacz") as package:
        archive, index = package.read("archive/data.warc.gz"), package.read("indexes/index.cdx").splitlines()
    for line in (json.loads(line.split(b" ", 2)[2]) for line in index):
        record = gzip.decompress(archive[int(line["offset"]):][:int(line["length"])])
        if line["status"] == "200" and line["mime"] != "warc/revisit":
            assert record.split(b"\r\n\r\n", 2)[2][:-4] == bodies["/" + line["url"].split("/", 3)[3]]
    assert pathlib.Path("tiptoe-crawl/data.mdb").stat().st_size < 170 * MIB


def test_a_kill_while_a_large_body_is_stored_loses_nothing(tiptoe, web):
    web.pages = {"/": (200, BINARY, NOISE * 60)}
    crawler = tiptoe.start(web.url(), "--types", "all", "--max-size", "1G", "--memory", "64M")
    data = pathlib.Path("tiptoe-crawl/data.mdb")
    wait_for(lambda: data.exists() and data.stat().st_size > 20 * MIB)
    crawler.kill()
    crawler.wait()
    tiptoe.crawl()
    tiptoe("verify")
    assert tiptoe.rows("--fields", "size") == [{"size": 180 * MIB}] and data.stat().st_size < 230 * MIB


def breaking(versions, most, obeys_range=True, obeys_if_range=True):
    """Sends at most so many bytes of the next version, or of the last."""
    def reply(request):
        tag, body = versions.pop(0) if len(versions) > 1 else versions[0]
        first = int(request.headers.get("Range", "bytes=0-")[6:-1])
        first = first if obeys_range and (request.headers["If-Range"] == tag or not obeys_if_range) else 0
        request.close_connection = True
        part = {"Content-Range": f"bytes {first}-{len(body) - 1}/{len(body)}"} if first else {}
        return (206 if first else 200, {**BINARY, **part, "ETag": tag, "Content-Length": len(body) - first},
                body[first:first + most])
    return reply


@pytest.mark.parametrize("obeys_if_range", [True, False])
def test_a_download_goes_on_but_is_never_spliced(tiptoe, web, obeys_if_range):
    web.pages = {"/": breaking([('"1"', NOISE), ('"1"', NOISE), ('"2"', NOISE[::-1])], 400_000, True, obeys_if_range)}
    tiptoe.crawl(web.url(), "--types", "all")
    assert tiptoe.rows("--fields", "status,sha256") == [
        {"status": 200, "sha256": hashlib.sha256(NOISE[::-1]).hexdigest()}]
    assert len(web.hits) <= 12 and not pathlib.Path("tiptoe-crawl/partial").exists()


@pytest.mark.parametrize("tag, obeys_range", [('"1"', False), ('W/"1"', True)])
def test_a_download_that_cannot_go_on_fails(tiptoe, web, tag, obeys_range):
    web.pages = {"/": breaking([(tag, NOISE)], 400_000, obeys_range)}
    tiptoe.crawl(web.url(), "--types", "all", "--retries", 1, code=1)
    assert tiptoe.status()["failed"] == 1 and len(web.hits) <= 4


@pytest.mark.parametrize("status", [200, 400, 403, 501])
def test_a_download_starts_over_where_the_range_is_mishandled(tiptoe, web, status):
    def reply(request):
        if request.headers["Range"]:
            return status, {**BINARY, "Content-Range": f"bytes 400000-{len(NOISE) - 1}/{len(NOISE)}"}, NOISE[400_000:]
        return breaking([('"1"', NOISE)], 400_000 if len(web.hits) == 2 else len(NOISE))(request)
    web.pages = {"/": reply}
    tiptoe.crawl(web.url(), "--types", "all")
    assert tiptoe.rows("--fields", "sha256") == [{"sha256": hashlib.sha256(NOISE).hexdigest()}]


def test_a_slow_download_outlasts_the_timeout_and_a_stop(tiptoe, web):
    def slowly(request):
        first = int(request.headers.get("Range", "bytes=0-")[6:-1])
        head = f"206 X\r\nContent-Range: bytes {first}-{len(NOISE) - 1}/{len(NOISE)}" if first else "200 X"
        request.wfile.write(f'HTTP/1.1 {head}\r\nETag: "1"\r\nContent-Length: {len(NOISE) - first}\r\n\r\n'.encode())
        for at in range(first, len(NOISE), 32768):
            request.wfile.write(NOISE[at:at + 32768])
            time.sleep(0.1)
        raise ConnectionError
    web.pages = {"/": slowly}
    tiptoe.crawl(web.url(), "--types", "all", "--timeout", 2, "--retries", 0, "--max-time", 3, code=1)
    tiptoe.crawl("--max-time", "none")
    assert tiptoe.rows("--fields", "sha256") == [{"sha256": hashlib.sha256(NOISE).hexdigest()}]
    assert ["Range" in hit.headers for hit in web.hits if hit.path == "/"] == [False, True]
