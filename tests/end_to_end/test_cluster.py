"""Three nodes on real NATS servers, judged from the web server's log."""
import json
import subprocess
import urllib.request

from conftest import free_port, listens, tree, wait_for

HOSTS, PAGES = 30, 60


def start_nats(tiptoe, count):
    ports = [[free_port() for _ in range(3)] for _ in range(count)]
    routes = ",".join(f"nats://127.0.0.1:{route}" for _, route, _ in ports)
    servers = {}
    for n, (client, route, monitor) in enumerate(ports):
        joined = ["--cluster_name", "c", "--cluster", f"nats://127.0.0.1:{route}", "--routes", routes]
        servers[f"s{n}"] = tiptoe.start_program(
            "nats-server", "-js", "-a", "127.0.0.1", "-p", client, "-m", monitor, "-sd", f"nats{n}", "-n", f"s{n}",
            "--user", "me", "--pass", "s3cret", *(joined if count > 1 else []), port=client, stderr=subprocess.DEVNULL)
    wait_for(lambda: listens(monitor))

    def state():
        return json.load(urllib.request.urlopen(f"http://127.0.0.1:{monitor}/jsz?streams=true"))
    wait_for(lambda: count == 1 or state().get("meta_cluster", {}).get("leader"))
    return ",".join(f"nats://me:s3cret@127.0.0.1:{client}" for client, _, _ in ports), servers, state


def test_the_crawl_outlives_the_streams_leader(tiptoe, web):
    urls, servers, state = start_nats(tiptoe, 3)
    web.pages = {"*": tree(PAGES)}
    seeds = [web.url(host=f"h{n}.test") for n in range(HOSTS)]
    nodes = [tiptoe.start(*seeds, "--cluster", urls, "--node", name, "--dir", name, "--delay", 0.2, "--lease", 8)
             for name in "abc"]
    wait_for(lambda: len(web.hits) > HOSTS * PAGES / 4)
    shown = tiptoe("status", "--cluster", urls).stdout
    assert "s3cret" not in shown and web.url(host="h0.test") in tiptoe("explain", seeds[0], "--cluster", urls).stdout
    streams = state()["account_details"][0]["stream_detail"]
    servers[max(streams, key=lambda stream: stream["state"]["last_seq"])["cluster"]["leader"]].kill()
    assert [node.wait(240) for node in nodes] == [0, 0, 0]
    assert len(tiptoe.rows("--dir", "a", "--dir", "b", "--dir", "c", "--fields", "url")) == HOSTS * PAGES
    assert web.least_gap() >= 0.15


def test_an_absent_server_is_named_without_its_password(tiptoe):
    complaint = tiptoe.crawl("a.test", "--cluster", f"nats://me:s3cret@127.0.0.1:{free_port()}", code=1).stderr
    assert "nats-server" in complaint and "s3cret" not in complaint
