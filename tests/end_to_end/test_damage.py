"""Whichever page of the file is damaged, a command gives the whole result or fails, and a repair mends it."""
import collections
import json
import os
import pathlib
import random
import shutil
import struct

import pytest
from conftest import LOCAL, page, tree

PAGE = os.sysconf("SC_PAGE_SIZE")
DATA = pathlib.Path("tiptoe-crawl/data.mdb")
HOSTS, PAGES = [f"h{n}.test" for n in range(70)], 12
SAMPLES = int(os.environ.get("TIPTOE_DAMAGES", 1))
TABLES = ["heads", "tables", "free", "meta", "hosts", "due", "robots", "queue", "urls", "skips", "scope", "log",
          "bodies", "packs"]

# Of 700 pages. With the newer head or the list of tables goes the last commit, and one leaf lists all the packs.
LEAST_SAVED = {"heads newer": 0, "tables leaf": 0, "packs leaf": 0, "log leaf": 670, "bodies leaf": 600,
               "packs value": 650, "packs rest": 650}


def pages_by_kind(data):
    """The numbers of the pages of each table of an LMDB file, as {table: {kind: [number]}}."""
    found = collections.defaultdict(lambda: collections.defaultdict(list))

    def walk(table, number):
        at = number * PAGE
        flags, end = struct.unpack_from("HH", data, at + 10)
        found[table]["branch" if flags & 1 else "leaf"].append(number)
        for offset in struct.unpack_from(f"{(end - 16) // 2}H", data, at + 16):
            size, row_flags, key_len = struct.unpack_from("=IHH", data, at + offset)
            value = at + offset + 8 + key_len
            if flags & 1:
                walk(table, size)
            elif row_flags & 1:
                [first] = struct.unpack_from("Q", data, value)
                found[table]["value"].append(first)
                found[table]["rest"] += range(first + 1, first + (size + 15) // PAGE + 1)
            elif row_flags & 2 and (root := struct.unpack_from("q", data, value + 40)[0]) >= 0:
                walk(data[value - key_len:value].decode(), root)

    older, newer = sorted((0, 1), key=lambda n: struct.unpack_from("Q", data, n * PAGE + 144))
    found["heads"].update(older=[older], newer=[newer])
    walk("free", *struct.unpack_from("Q", data, newer * PAGE + 80))
    walk("tables", *struct.unpack_from("Q", data, newer * PAGE + 128))
    return found


def site(request):
    host, number = request.headers["Host"], request.path[1:]
    if number == "robots.txt":
        return "User-agent: *\n" + "Disallow: /none\n" * 600 * host.startswith("h1.") + "Disallow: /private"
    return page(host + number, *range(PAGES), "/private", text=random.Random(host + number).randbytes(99).hex())


@pytest.mark.parametrize("table", TABLES)
def test_any_damaged_page_shows_and_is_mended(tiptoe, web, table):
    def results():
        return [tiptoe(*command, code=None) for command in (
            ("export", "--fields", "url,text"), ("export", "--format", "queued"), ("export", "--format", "skipped"),
            ("explain", web.url("/private", "h1.test")), ("config",))]

    def carry_on(code):
        return tiptoe.crawl(*seeds, "--max-pages", "none", code=code).returncode

    def assert_whole():
        assert sorted(row["url"] for row in tiptoe.rows("--fields", "url,text")) == sorted(
            web.url(f"/{n}", host) for n in ["", *range(PAGES)] for host in HOSTS)

    web.pages, seeds, chance = {"*": site}, [web.url("/", host) for host in HOSTS], random.Random(table)
    tiptoe.crawl(*seeds, "--max-pages", 700, "--exclude", "|".join(f"/absent{n}" for n in range(600)))
    sound, expected = DATA.read_bytes(), results()
    kinds = pages_by_kind(sound)
    assert kinds[table]
    for kind, numbers in [pair for pair in kinds[table].items() if pair[1]] * SAMPLES:
        number = chance.choice(numbers)
        twins = [n for other in kinds.values() for n in other.get(kind, []) if n != number]
        twin = chance.choice(twins or [1 - number])
        filling = chance.choice([bytes(PAGE), chance.randbytes(PAGE), b"\xff" * PAGE, sound[twin * PAGE:][:PAGE]])
        print(kind, number, filling[:16].hex())

        def damage():
            shutil.rmtree(DATA.parent)
            DATA.parent.mkdir()
            DATA.write_bytes(sound[:number * PAGE] + filling + sound[(number + 1) * PAGE:])

        damage()
        for done, whole in zip(results(), expected):
            assert "damaged" in done.stderr if done.returncode else done.stdout == whole.stdout
        is_unharmed = tiptoe("verify", code=None).returncode == 0
        assert not is_unharmed or kind in ("rest", "value")
        tiptoe("compact", code=None)
        if carry_on(None) == 0 and tiptoe("export", code=None).returncode == 0:
            assert_whole()

        damage()
        advice = tiptoe("verify", "--repair").stderr
        tiptoe("verify")
        saved = len(tiptoe.rows("--fields", "url"))
        assert saved >= LEAST_SAVED.get(f"{table} {kind}", 700)
        if "tiptoe resume" in advice:
            tiptoe("resume")
        carry_on(0)
        assert_whole()
        assert not any(hit.path == "/private" for hit in web.hits)


def test_a_repair_keeps_the_older_versions_of_a_damaged_page(tiptoe, web):
    bodies = [random.Random(n).randbytes(9000) for n in range(2)]
    for command, body in zip(([*LOCAL, web.url()], []), bodies):
        web.pages = {"/": (200, {"Content-Type": "text/plain"}, body)}
        tiptoe("crawl" if command else "recrawl", *command)
    DATA.write_bytes(DATA.read_bytes().replace(bodies[1][100:108], bytes(8)))
    tiptoe("verify", "--repair")
    tiptoe.crawl()
    assert [visit["has_body"] for visit in json.loads(tiptoe("explain", web.url(), "--json").stdout)["visits"]] == [
        True, False, True]


@pytest.mark.parametrize("byte", [0, 255])
def test_a_key_that_is_out_of_order_shows_and_is_mended(tiptoe, web, byte):
    web.pages = {"*": tree(300)}
    tiptoe.crawl(web.url())
    data = bytearray(DATA.read_bytes())
    leaf = pages_by_kind(data)["log"]["leaf"][5] * PAGE
    data[leaf + struct.unpack_from("H", data, leaf + 16)[0] + 8 + 7] = byte
    DATA.write_bytes(data)
    tiptoe("verify", code=1)
    tiptoe("verify", "--repair")
    tiptoe.crawl()
    assert len(tiptoe.rows()) == 300
