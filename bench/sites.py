"""The sites that the benchmarks crawl. Each is a function from a host's number to its pages, by path."""
import functools
import json
import random
import re
from collections.abc import Callable
from pathlib import Path

Site = Callable[[int], dict[str, bytes]]
POSTGRES = Path("/usr/share/doc/postgresql-doc-15/html")
PYTHON = Path("/usr/share/doc/python3.11/html")
SQLITE = Path("/usr/share/doc/sqlite3")


@functools.cache
def pages_in(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*.html"))}


def manuals(host: int) -> dict[str, bytes]:
    return pages_in(PYTHON if host % 3 == 2 else POSTGRES)


def sqlite(_: int) -> dict[str, bytes]:
    return pages_in(SQLITE)


@functools.cache
def unlinked_pages(most_bytes: int) -> list[bytes]:
    return [body.replace(b" href=", b" data-was=") for body in pages_in(POSTGRES).values() if len(body) < most_bytes]


def linked_as_tree(count: int, most_bytes: int, first: int = 0) -> dict[str, bytes]:
    """Pages of the PostgreSQL manual, each linking to ten more."""
    pool = unlinked_pages(most_bytes)
    pages = {}
    for n in range(count):
        menu = "".join(f'<a href="/{child}.html">more</a>' for child in range(10 * n + 1, min(10 * n + 11, count)))
        body = pool[(first + n) % len(pool)].replace(b"</body>", menu.encode() + b"</body>")
        pages[f"{n or 'index'}.html"] = body
    return pages


def small(host: int) -> dict[str, bytes]:
    return linked_as_tree(10, 30_000, 7 * host)


@functools.cache
def shop_pages() -> dict[str, bytes]:
    """Pages as shops and news sites send them: about 300 KB, mostly scripts and state, with 250 long links."""
    chance = random.Random(1)
    words = re.findall(r"\b[a-z]{3,12}\b", pages_in(POSTGRES)["sql-createtable.html"].decode())
    script = Path("/usr/share/javascript/jquery/jquery.min.js").read_text()

    def phrase(count: int, between: str = " ") -> str:
        return between.join(chance.choices(words, k=count))

    paths = ["index.html"] + [f"{phrase(2, '/')}/{phrase(9, '-')}-{n}.html" for n in range(249)]
    links = [f"/{path}?ref={phrase(3, '_')}&amp;campaign={chance.getrandbits(128):x}&amp;back=/index.html"
             for path in paths[1:]]

    def card(link: str) -> str:
        return f'<li class="card card--{phrase(1)} col-4"><a href="{link}" data-track="{phrase(3)}">{phrase(6)}</a>'

    def page() -> bytes:
        state = [{"id": chance.getrandbits(40), "html": f"<p>{phrase(25)}</p>", "tags": phrase(4).split()}
                 for _ in range(450)]
        return (f"<!doctype html><html><title>{phrase(5)}</title><script>{script}</script><body><p>{phrase(600)}<ul>"
                f"{''.join(map(card, links))}</ul><script>state = {json.dumps(state)}</script></body></html>").encode()

    return {path: page() for path in paths}


def shop(_: int) -> dict[str, bytes]:
    return shop_pages()
