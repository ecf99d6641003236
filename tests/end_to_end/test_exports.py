"""Each format, read by a reader that is not ours."""
import base64
import csv
import gzip
import hashlib
import io
import json
import pathlib
import subprocess
import tempfile
import zipfile

import pytest
from conftest import NODE_TOOLS, needs_node_tools, page, replay


IMAGE = b'<svg xmlns="http://www.w3.org/2000/svg" width="37" height="9"/>'
PDF = (b"%PDF-1.1\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
       b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources<</Font<</F<</Type/Font"
       b"/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n4 0 obj<</Length 37>>stream\n"
       b"BT /F 12 Tf 9 9 Td (Paper words) Tj ET\nendstream endobj\ntrailer<</Root 1 0 R>>")


@pytest.fixture
def site(tiptoe, web):
    web.pages = {
        "/": "<link rel=stylesheet href=s.css><nav>Menu</nav><main><h1>Head</h1><img src=i.svg alt=I></main>" +
             page("=1+1", "/a", "/a/b", "/copy", "/moved", "/private", "/paper"),
        "/a": page("A"), "/a/b": page("B"), "/copy": page("A"), "/moved": (301, {"Location": "/a"}, ""),
        "/private": "<meta name=robots content=noai>" + page("Private"),
        "/paper": (200, {"Content-Type": "application/pdf"}, PDF),
        "/s.css": (200, {"Content-Type": "text/css"}, "h1 { color: rgb(1, 2, 3) }"),
        "/i.svg": (200, {"Content-Type": "image/svg+xml"}, IMAGE)}
    tiptoe.crawl(web.url(), "--assets")
    return web


def warc_records(data):
    stream = io.BytesIO(gzip.decompress(data))
    while stream.readline() == b"WARC/1.1\r\n":
        fields = dict(line.decode().strip().split(": ", 1) for line in iter(stream.readline, b"\r\n"))
        yield fields, stream.read(int(fields["Content-Length"]))
        assert stream.read(4) == b"\r\n\r\n"


def test_json_lines_and_csv(tiptoe, site):
    tiptoe("export", "--output", "pages.jsonl.gz")
    titles = subprocess.check_output("zcat pages.jsonl.gz | jq -r .title", shell=True, text=True).split()
    assert titles[:3] == ["=1+1", "A", "B"]
    tiptoe("export", "--output", "pages.csv")
    assert next(csv.DictReader(open("pages.csv", encoding="utf-8-sig")))["title"] == "'=1+1"


def test_markdown_files_and_pdf(tiptoe, site):
    text = tiptoe.rows("--fields", "markdown", "--main-content")[0]["markdown"]
    assert "# Head" in text and site.url("/i.svg") in text and "Menu" not in text
    tiptoe("export", "--format", "files", "--output", "out")
    bodies = {file.read_bytes() for file in pathlib.Path("out").rglob("*") if file.is_file()}
    assert {page("A").encode(), page("B").encode(), PDF} <= bodies
    assert "Paper words" in tiptoe.rows("--type", "pdf")[0]["text"]


def test_wishes_are_kept(tiptoe, site):
    assert "Private" in [row["title"] for row in tiptoe.rows("--for", "search")]
    assert "Private" not in [row["title"] for row in tiptoe.rows("--for", "ai-train")]


def test_a_warc_holds_what_was_served(tiptoe, site):
    tiptoe("export", "--output", "site.warc.gz")
    kinds, payloads = set(), {}
    for fields, block in warc_records(pathlib.Path("site.warc.gz").read_bytes()):
        kinds.add(fields["WARC-Type"])
        if fields["WARC-Type"] == "response":
            payload = payloads[fields["WARC-Target-URI"]] = block.split(b"\r\n\r\n", 1)[1]
            algorithm, written = fields["WARC-Payload-Digest"].split(":")
            digest = hashlib.new(algorithm, payload).digest()
            assert written in (digest.hex(), base64.b32encode(digest).decode())
    assert kinds == {"warcinfo", "request", "response", "revisit"}
    assert payloads[site.url("/i.svg")] == IMAGE and payloads[site.url()] == site.pages["/"].encode()


def test_a_wacz_matches_its_manifest(tiptoe, site):
    tiptoe("export", "--output", "site.wacz")
    with zipfile.ZipFile("site.wacz") as archive:
        resources = json.loads(archive.read("datapackage.json"))["resources"]
        assert {entry["path"].split("/")[0] for entry in resources} == {"archive", "indexes", "pages"}
        for entry in resources:
            assert entry["hash"] == "sha256:" + hashlib.sha256(archive.read(entry["path"])).hexdigest()


@needs_node_tools
def test_warcio_reads_and_indexes_the_warc(tiptoe, site):
    tiptoe("export", "--output", "site.warc.gz")
    path = pathlib.Path("site.warc.gz").resolve()
    index = subprocess.check_output([NODE_TOOLS / "node_modules/.bin/warcio", "cdx-index", path], text=True)
    assert {json.loads(line.split(" ", 2)[2])["url"] for line in index.splitlines()} == set(map(site.url, site.pages))
    script = """
        const {WARCParser} = await import("warcio"), fs = await import("fs");
        for await (const record of new WARCParser(fs.createReadStream(process.argv[1])))
            if (record.warcType == "response")
                console.log(record.warcTargetURI, Buffer.from(await record.readFully(true)).toString("hex"));"""
    read = subprocess.check_output(["node", "--input-type=module", "-e", script, path], cwd=NODE_TOOLS, text=True)
    bodies = {site.url(path): reply[2] if isinstance(reply, tuple) else reply for path, reply in site.pages.items()}
    del bodies[site.url("/copy")]
    assert dict(line.split(" ") for line in read.splitlines()) == {
        url: (body.encode() if isinstance(body, str) else body).hex() for url, body in bodies.items()}


@needs_node_tools
def test_replayweb_page_shows_the_wacz(tiptoe, site, browser):
    tiptoe("export", "--output", "site.wacz")
    site.pages = {}
    replay(browser, site.url(), """e.tagName == 'H1' && e.textContent == 'Head' && e.nextSibling.naturalWidth == 37 &&
                                   getComputedStyle(e).color == 'rgb(1, 2, 3)'""")


def test_a_split_archive_holds_every_record(tiptoe, site):
    tiptoe("export", "--output", "site.warc.gz", "--split-size", "2K")
    parts = list(pathlib.Path().glob("*.warc.gz"))
    urls = {fields.get("WARC-Target-URI") for part in parts for fields, _ in warc_records(part.read_bytes())}
    assert len(parts) > 1 and urls >= set(map(site.url, site.pages))


@pytest.mark.parametrize("path, reply", [
    ("/robots.txt", "User-agent: *\nContent-Signal: search=yes, ai-train=no\nAllow: /"),
    ("/.well-known/tdmrep.json", (200, {"Content-Type": "application/json"}, '[{"location":"/","tdm-reservation":1}]')),
    ("/", (200, {"TDM-Reservation": "1"}, page("Home"))),
], ids=["signal", "file", "header"])
def test_each_way_to_object_to_training(tiptoe, web, path, reply):
    web.pages = {"/": page("Home"), path: reply}
    tiptoe.crawl(web.url(), "--tdmrep")
    assert [row["title"] for row in tiptoe.rows()] == ["Home"] and tiptoe.rows("--for", "ai-train") == []


def test_no_url_leads_out_of_a_folder_of_files(tiptoe, web):
    paths = ["/..%2F..%2Fout", "/%2e%2e%5cout", "/" + "x" * 600, "/" + "x" * 601, "/?a=/../../b", "/%00", "/A", "/a"]
    web.pages = {"/": page("Home", *paths), "/robots.txt": None, "*": lambda request: page(request.path)}
    tiptoe.crawl(web.url())
    tiptoe("export", "--format", "files", "--output", "out")
    assert sum(file.is_file() for file in pathlib.Path("out").rglob("[!.]*")) == len(paths) + 1
    assert {entry.name for entry in pathlib.Path().iterdir()} == {"out", "tiptoe-crawl"}


def test_a_merged_export_keeps_a_copy_whose_original_has_changed_elsewhere(tiptoe, web):
    web.pages = {"/x": page("Old"), "/y": page("Old")}
    tiptoe.crawl(web.url("/x"), web.url("/y"), "--dir", "a")
    web.pages["/x"] = page("New")
    tiptoe.crawl(web.url("/x"), "--dir", "b")
    assert {row["url"]: row["title"] for row in tiptoe.rows("--dir", "a", "--dir", "b")} == {
        web.url("/y"): "Old", web.url("/x"): "New"}


@pytest.mark.parametrize("more", [[], ["--all-versions"]])
def test_no_revisit_refers_to_a_record_that_was_left_out(tiptoe, web, more):
    web.pages = {"/1": (200, {"X-Robots-Tag": "noai"}, page("Same")), "/2": page("Same"), "/3": page("Same")}
    tiptoe.crawl(*map(web.url, web.pages))
    tiptoe("export", "--for", "ai-train", "--output", "a.warc.gz", *more)
    records = [fields for fields, _ in warc_records(pathlib.Path("a.warc.gz").read_bytes())]
    held = {fields["WARC-Target-URI"] for fields in records if fields["WARC-Type"] == "response"}
    assert web.url("/2") in held and {fields.get("WARC-Refers-To-Target-URI") for fields in records} <= {None, *held}


def test_a_paths_own_signal_outweighs_the_sites(tiptoe, web):
    web.pages = {"/robots.txt": "User-agent: *\nContent-Signal: /own/ ai-train=no\nContent-Signal: ai-train=yes\n",
                 "/": page("Home", "/own/a"), "/own/a": page("Own")}
    tiptoe.crawl(web.url())
    assert [row["title"] for row in tiptoe.rows("--for", "ai-train")] == ["Home"]


def test_every_version_gets_a_file(tiptoe, web):
    web.pages = {"/": lambda _: page("Home", text=len(web.hits))}
    tiptoe.crawl(web.url())
    for _ in range(30):
        tiptoe("recrawl")
    tiptoe("export", "--all-versions", "--format", "files", "--output", "out")
    assert len(list(pathlib.Path("out").rglob("*.html"))) == 31


def test_a_title_stays_text_in_front_matter_and_in_any_locales_spreadsheet(tiptoe, web):
    web.pages = {"/": "<meta charset=utf-8>" + page("x;=1+1;\x83;\uff1d2")}
    tiptoe.crawl(web.url())
    tiptoe("export", "--format", "markdown", "--output", "out")
    assert 'title: "x;=1+1;\\u0083;' in next(pathlib.Path("out").rglob("*.md")).read_text()
    assert "x;'=1+1;\x83;'\uff1d2" in tiptoe("export", "--format", "csv").stdout


def test_a_file_in_shared_memory_is_replaced_whole(tiptoe, site):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        for limit in (3, 1):
            tiptoe("export", "--output", f"{folder}/a.jsonl", "--limit", limit)
        assert json.loads(pathlib.Path(folder, "a.jsonl").read_text())["url"] == site.url()
