"""Kills, full disks and other troubles of this machine."""
import json
import os
import pathlib
import random
import re
import shutil
import signal
import struct
import subprocess
import time

import pytest
from conftest import LOCAL, TIPTOE, free_port, tree, wait_for

KILLS = int(os.environ.get("TIPTOE_KILLS", 20))
DATA = pathlib.Path("tiptoe-crawl/data.mdb")
is_sanitized = b"san_init" in pathlib.Path(TIPTOE).read_bytes()


def shell(script, *wrapper):
    return [*wrapper, "bash", "-c", script, "bash"]


def contents(tiptoe, *arguments):
    return sorted((row["url"], row["sha256"]) for row in tiptoe.rows("--fields", "url,sha256", *arguments))


@pytest.mark.parametrize("seed", range(KILLS // 20))
def test_twenty_kills_lose_nothing_and_hurry_no_host(tiptoe, web, seed):
    def is_slow(request):
        return request.headers["Host"].startswith("slow")
    web.pages = {"*": lambda request: tree(8 if is_slow(request) else 150)(request),
                 "/robots.txt": lambda request: "User-agent: *\nCrawl-delay: 0.25" if is_slow(request) else None}
    seeds = [web.url(host=f"{name}.test") for name in ["slow", *"abcdefgh"]]
    web.take_exact_times()
    tiptoe.crawl(*seeds, "--dir", "calm")
    web.hits.clear()
    tiptoe.crawl(seeds[0], "--max-pages", 1)
    moments = random.Random(seed)
    for _ in range(20):
        crawl = tiptoe.start(*seeds, "--delay", 0.04, "--max-pages", "none")
        time.sleep(moments.uniform(0, 0.4))
        crawl.kill()
        crawl.wait()
    tiptoe.crawl(*seeds, "--delay", 0.04, "--max-pages", "none")
    tiptoe("verify")
    assert contents(tiptoe) == contents(tiptoe, "--dir", "calm")
    assert web.least_gap() >= 0.04
    # This host's pause is longer than a restart takes, so a pause that died with the process would show.
    web.hits = [hit for hit in web.hits if hit.host == "slow.test"]
    assert web.least_gap() >= 0.25


def test_a_file_size_limit_stops_the_crawl_and_harms_nothing(tiptoe, web):
    web.pages = {"*": tree(200, padding=20000)}
    assert "size" in tiptoe.crawl(web.url(), under=shell('ulimit -f 2000; exec "$@"'), code=1).stderr
    tiptoe("verify")
    tiptoe.crawl(web.url())
    assert len(contents(tiptoe)) == 200


def in_namespace(script):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("user namespaces are not allowed here")
    return shell(script, "unshare", "-rm")


def test_a_full_disk_stops_the_crawl_and_harms_nothing(tiptoe, web):
    web.pages = {"*": tree(200, padding=20000)}
    os.mkdir("small")
    script = 'mount -t tmpfs -o size=2m none small; (cd small; "$@"); code=$?; cp -r small/* .; exit $code'
    assert "disk" in tiptoe.crawl(web.url(), under=in_namespace(script), code=1).stderr
    tiptoe("verify")
    tiptoe.crawl(web.url())
    assert len(contents(tiptoe)) == 200


def test_a_read_only_folder_can_be_exported_but_not_crawled(tiptoe, web):
    web.pages = {"*": tree(5)}
    tiptoe.crawl(web.url())
    read_only = in_namespace('mount --bind -o ro tiptoe-crawl tiptoe-crawl && exec "$@"')
    assert len(tiptoe.rows(under=read_only)) == 5
    assert "read-only" in tiptoe.crawl(under=read_only, code=1).stderr.lower()


# A sanitizer needs terabytes of addresses.
@pytest.mark.parametrize("limit", ["-n 64"] + ["-v 2000000"] * (not is_sanitized))
def test_a_tight_limit_is_absorbed(tiptoe, web, limit):
    web.pages = {"*": tree(3)}
    tiptoe.crawl(*[web.url(host=f"h{n}.test") for n in range(100)], under=shell(f'ulimit {limit}; exec "$@"'))
    assert len(contents(tiptoe)) == 300


def test_a_closed_pipe_is_quiet_and_a_failed_export_leaves_no_file(tiptoe, web):
    web.pages = {"*": tree(50, padding=5000)}
    tiptoe.crawl(web.url())
    assert tiptoe("export", under=shell('set -o pipefail; "$@" | head -c 1')).stderr == ""
    assert "No space" in tiptoe("export", under=shell('"$@" >/dev/full'), code=1).stderr
    tiptoe("export", "--output", "out.jsonl", under=shell('ulimit -f 50; exec "$@"'), code=1)
    assert os.listdir() == ["tiptoe-crawl"]


@pytest.mark.parametrize("spoil", [lambda data: data[:len(data) // 2], lambda data: b"foreign" * 9000])
def test_a_truncated_or_foreign_folder_is_refused(tiptoe, web, spoil):
    web.pages = {"*": tree(50, padding=5000)}
    tiptoe.crawl(web.url())
    DATA.write_bytes(spoil(DATA.read_bytes()))
    for command in ("status", "export", "crawl", "verify"):
        assert re.search("cut short|tiptoe-crawl", tiptoe(command, code=1).stderr)


def test_a_damaged_body_is_named_withheld_and_repaired(tiptoe, web):
    body = random.Random(1).randbytes(30000)
    web.pages = {"/": (200, {"Content-Type": "text/plain"}, body)}
    tiptoe.crawl(web.url())
    DATA.write_bytes(DATA.read_bytes().replace(body[100:108], bytes(8)))
    assert web.url() in tiptoe("verify", code=1).stdout
    assert tiptoe.rows(code=1) == []
    tiptoe("verify", "--repair")
    tiptoe.crawl()
    tiptoe("verify")
    assert os.fsencode(tiptoe("cat", web.url()).stdout)[100:108] == body[100:108]


def test_a_stalled_reader_does_not_make_the_file_grow(tiptoe, web):
    web.pages = {"*": tree(400, padding=2000)}
    sizes = []
    for folder in ("alone", "read"):
        tiptoe.crawl(web.url(), "--max-pages", 100, "--dir", folder)
        if folder == "read":
            tiptoe.start_program(TIPTOE, "export", "--dir", folder, stdout=subprocess.PIPE).stdout.read(1)
        tiptoe.crawl("--max-pages", "none", "--dir", folder, "--delay", 0.01)
        sizes.append(os.stat(f"{folder}/data.mdb").st_size)
    assert sizes[1] < 1.5 * sizes[0]


def test_failures_are_queued_again_by_retry(tiptoe, web):
    web.pages = {"/1": (500, {}, ""), "*": tree(2)}
    tiptoe.crawl(web.url(), "--retries", 0)
    del web.pages["/1"]
    tiptoe("retry", "--reason", 500)
    crawl = tiptoe.start_program(TIPTOE, "crawl", *LOCAL)
    wait_for(lambda: crawl.poll() == 0)
    assert len(contents(tiptoe)) == 2


def open_snapshots():
    """The processes that have one, by LMDB's table of readers."""
    table = pathlib.Path("tiptoe-crawl/lock.mdb").read_bytes()
    return [process for snapshot, process in struct.iter_unpack("qi52x", table[128:]) if process and snapshot > 0]


@pytest.mark.parametrize("stop", [signal.SIGSTOP, signal.SIGTSTP])
def test_a_suspended_report_lets_go_of_its_snapshot(tiptoe, web, stop):
    web.pages = {"*": lambda request: tree(100_000)(request) and tree(100_000)(request) + "<a href=#x></a>" * 5000}
    tiptoe.crawl(web.url(), "--max-pages", 300)
    tiptoe.start("--max-pages", "none", "--delay", 0.05)
    report = tiptoe.start_program(TIPTOE, "report", "--json", stdout=subprocess.PIPE)
    wait_for(lambda: report.pid in open_snapshots())
    report.send_signal(stop)
    state = pathlib.Path(f"/proc/{report.pid}/stat")
    wait_for(lambda: report.pid not in open_snapshots() and ") T" in state.read_text())
    report.send_signal(signal.SIGCONT)
    assert json.loads(report.communicate()[0])["broken"]["count"] >= 300


def can_sudo():
    return shutil.which("sudo") and subprocess.run(["sudo", "-n", "true"]).returncode == 0


def test_root_leaves_no_file_that_locks_the_owner_out(tiptoe):
    owner, as_root = (os.geteuid(), ["sudo", "-n"]) if os.geteuid() else (65534, [])
    if as_root and not can_sudo():
        pytest.skip("this needs root or sudo")
    tiptoe("add", "a.test")
    for name in ("lock.mdb", "writer.lock"):
        os.unlink(DATA.parent / name)
    for path in (DATA, DATA.parent):
        os.chown(path, owner, -1)
    for command in ("status", "compact", "status", "pause"):
        tiptoe(command, under=as_root)
        assert {path.stat().st_uid for path in DATA.parent.iterdir()} == {owner}


@pytest.mark.own_network
def test_a_second_container_with_the_same_process_id_is_told_why(tiptoe):
    container = ["unshare", "--pid", "--kill-child", "--mount-proc"]
    tiptoe.start_program(*container, TIPTOE, "crawl", "--stay", "http://127.0.0.1:9/")
    wait_for(pathlib.Path("tiptoe-crawl/control.sock").exists)
    assert "another container" in tiptoe("status", under=container, code=1).stderr
    assert tiptoe.status()["queued"] == 1


def test_a_private_folder_is_not_served_to_other_users(tiptoe):
    as_other = ["sudo", "-nu", "nobody"] if os.geteuid() else ["setpriv", "--reuid=65534"]
    tiptoe("add", "a.test")
    DATA.parent.chmod(0o700)
    port = free_port()
    tiptoe.start_program(TIPTOE, "serve", "--listen", port, port=port)

    def status_of(path, user):
        request = f"GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n"
        ask = f"exec 3<>/dev/tcp/127.0.0.1/{port}; printf '{request}' >&3; head -1 <&3"
        return subprocess.run([*user, "bash", "-c", ask], capture_output=True, text=True, check=True).stdout.split()[1]
    if os.geteuid() and not can_sudo():
        pytest.skip("this needs root or sudo")
    assert [status_of("/api/pages", []), status_of("/api/pages", as_other), status_of("/metrics", as_other)] == [
        "200", "403", "200"]
