"""Pages as the product sees them, with a label for each block: how much of it is in the reference text."""
import collections
import json
import lzma
import re
import struct
import subprocess
import urllib.parse
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy

TOOL = Path(__file__).resolve().parents[1] / "build/release/training/training_blocks"
FEATURES = 32
RUN = 4  # A block with this many words in a row in the reference is surely there.
# Each manual, what stands around the body of its pages, and how many pages there are for each that is taken.
MANUALS = [("/usr/share/doc/postgresql-doc-15/html",
            r'(?s)<div class="navheader">.*?</div>(.*)<div class="navfooter">', 24),
           ("/usr/share/doc/python3.11/html", r'(?s)<div class="body" role="main">(.*)<div class="sphinxsidebar"', 16)]


@dataclass
class Page:
    site: str
    kind: str
    html: bytes
    text: str
    features: Any = None  # For each block, and then for each box.
    shapes: Any = None  # For each of them: its parent, its first block, the end of its blocks, and its bytes.
    clues: Any = None  # Rows of a hash, a block or box, and whether it is of the text.
    words: list[int] = field(default_factory=list)  # For each block.
    labels: list[float] = field(default_factory=list)


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def run_product(pages: list[bytes], *arguments: str) -> list[bytes]:
    framed = b"".join(struct.pack(">I", len(page)) + page for page in pages)
    rest, answers = memoryview(subprocess.check_output([TOOL, *arguments], input=framed)), []
    while rest:
        end = 4 + int.from_bytes(rest[:4], "big")
        answers.append(bytes(rest[4:end]))
        rest = rest[end:]
    return answers


def claim(words: list[str], places: dict[tuple[str, ...], list[int]], free: list[bool]) -> float:
    """Marks the words of the reference that these are, and gives their share. Each is there for one block alone."""
    width, last = min(len(words), RUN), -1
    found: set[int] = set()
    own: set[int] = set()
    for start in range(len(words) - width + 1):
        options = [at for at in places.get(tuple(words[start:start + width]), [])[:200]
                   if all(free[at:at + width]) and at + width - 1 not in own]
        if options:
            last = last + 1 if last + 1 in options else options[0]
            own.update(range(last, last + width))
            found.update(range(start, start + width))
    if 2 * len(found) < len(words):
        return 0
    for at in own:
        free[at] = False
    return len(found) / len(words)


def label(blocks: list[list[str]], reference: list[str]) -> list[float]:
    """Long blocks are matched first. Short ones stand in menus too, so those nearest to the content go first."""
    places = collections.defaultdict(list)
    for width in range(1, RUN + 1):
        for at in range(len(reference) - width + 1):
            places[tuple(reference[at:at + width])].append(at)
    free, labels = [True] * len(reference), [0.0] * len(blocks)
    for at in sorted((at for at, words in enumerate(blocks) if len(words) > 3 * RUN), key=lambda at: -len(blocks[at])):
        labels[at] = claim(blocks[at], places, free)
    anchors = numpy.array([at for at, share in enumerate(labels) if share] or [len(blocks) // 2])
    for at in sorted((at for at, words in enumerate(blocks) if 0 < len(words) <= 3 * RUN),
                     key=lambda at: (len(blocks[at]) < RUN, int(abs(anchors - at).min()))):
        labels[at] = claim(blocks[at], places, free)
    return labels


def blocks_of(page: Page, answer: bytes) -> list[list[str]]:
    """Fills in the page's measures, and gives the words of each block."""
    _, units, clues = struct.unpack_from("3I", answer)
    ends = numpy.cumsum([12, units * FEATURES * 4, units * 16, clues * 12])
    page.features = numpy.frombuffer(answer[ends[0]:ends[1]], numpy.float32).reshape(-1, FEATURES).copy()
    page.shapes = numpy.frombuffer(answer[ends[1]:ends[2]], numpy.uint32).reshape(-1, 4).astype(numpy.int64)
    page.clues = numpy.frombuffer(answer[ends[2]:ends[3]], numpy.uint32).reshape(-1, 3).astype(numpy.int64)
    return [words_of(line) for line in answer[ends[3]:].decode().split("\n")[:-1]]


def prepare(pages: list[Page]) -> list[Page]:
    for page, answer in zip(pages, run_product([page.html for page in pages])):
        blocks = blocks_of(page, answer)
        page.words, page.labels = [len(words) for words in blocks], label(blocks, words_of(page.text))
    return pages


def read_pages(files: list[Path]) -> list[Page]:
    rows = (json.loads(line) for file in files for line in lzma.open(file))
    return prepare([Page(urllib.parse.urlsplit(row["url"]).netloc.removeprefix("www.") or row["id"], row["kind"],
                         row["html"].encode(errors="replace"), row["text"]) for row in rows])


def manual_pages() -> list[Page]:
    """A few pages of two manuals, where all of the body counts."""
    pages = []
    for folder, around_body, step in MANUALS:
        for path in sorted(Path(folder).rglob("*.html"))[::step]:
            html = path.read_text()
            if (body := re.search(around_body, html)) and len(html) < 300_000:
                blocks = blocks_of(Page("", "", b"", ""), run_product([body[1].encode()])[0])
                pages.append(Page(folder, "manual", html.encode(), " ".join(map(" ".join, blocks))))
    return prepare(pages)
