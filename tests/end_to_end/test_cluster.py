"""Three nodes on real NATS servers, judged from the web server's log."""
import json
import pathlib
import subprocess
import time
import urllib.request

import pytest
from conftest import free_port, listens, make_certificate, tree, wait_for

HOSTS, PAGES, LEASE, DELAY = 30, 60, 8, 0.2


def start_three_servers(tiptoe, address="127.0.0.1"):
    ports = [[free_port() for _ in range(3)] for _ in range(3)]
    routes = ",".join(f"nats://127.0.0.1:{route}" for _, route, _ in ports)
    servers = {}
    for n, (client, route, monitor) in enumerate(ports):
        servers[f"s{n}"] = tiptoe.start_program(
            "nats-server", "-js", "-a", address, "-p", client, "-m", monitor, "-sd", f"nats{n}", "-n", f"s{n}",
            "--user", "me", "--pass", "s3cret", "--no_advertise", "--cluster_name", "c", "--routes", routes,
            "--cluster", f"nats://127.0.0.1:{route}", port=client, stderr=subprocess.DEVNULL)

    def state(port=monitor):
        return json.load(urllib.request.urlopen(f"http://127.0.0.1:{port}/jsz?streams=true"))

    # Streams get three copies only if all three servers have joined.
    def leads_two(port):
        followers = listens(port) and state(port).get("meta_cluster", {}).get("replicas")
        return sum(peer["current"] for peer in followers or []) == 2
    wait_for(lambda: any(leads_two(port) for _, _, port in ports))
    return ",".join(f"nats://me:s3cret@127.0.0.1:{client}" for client, _, _ in ports), servers, state


def start_nodes(tiptoe, web, urls_by_node, pages):
    web.pages = {"*": tree(pages)}
    seeds = [web.url(host=f"h{n}.test") for n in range(HOSTS)]
    nodes = [tiptoe.start(*seeds, "--cluster", urls, "--node", name, "--dir", name, "--delay", DELAY,
                          "--lease", LEASE, "--log", f"{name}.log")
             for name, urls in urls_by_node.items()]
    wait_for(lambda: all(requests_of(name) > 10 for name in urls_by_node))
    return nodes


def requests_of(node):
    log = pathlib.Path(f"{node}.log")
    return log.exists() and log.read_text().count("\n")


def assert_whole_and_polite(tiptoe, web, nodes, pages):
    assert [node.wait(240) for node in nodes] == [0, 0, 0]
    assert len(tiptoe.rows("--dir", "a", "--dir", "b", "--dir", "c", "--fields", "url")) == HOSTS * pages
    assert web.least_gap() >= DELAY


def test_the_crawl_outlives_the_streams_leader(tiptoe, web):
    urls, servers, state = start_three_servers(tiptoe)
    nodes = start_nodes(tiptoe, web, dict.fromkeys("abc", urls), 2 * PAGES)
    assert "s3cret" not in tiptoe("status", "--cluster", urls).stdout
    assert "fetched" in tiptoe("explain", web.url(host="h0.test"), "--cluster", urls).stdout
    streams = state()["account_details"][0]["stream_detail"]
    servers[max(streams, key=lambda stream: stream["state"]["last_seq"])["cluster"]["leader"]].kill()
    assert_whole_and_polite(tiptoe, web, nodes, 2 * PAGES)


@pytest.mark.own_network
def test_a_node_that_is_cut_off_stops_and_comes_back(tiptoe, web):
    urls, _, _ = start_three_servers(tiptoe, "0.0.0.0")
    nodes = start_nodes(tiptoe, web, {"a": urls, "b": urls, "c": urls.replace("127.0.0.1", "127.0.0.3")}, 3 * PAGES)
    subprocess.run(["nft", "-f", "-"], check=True, input=b"""table ip cut { chain out {
        type filter hook output priority 0; ip daddr 127.0.0.3 drop; ip saddr 127.0.0.3 drop; }; }""")
    time.sleep(LEASE + 2)
    before = requests_of("c")
    time.sleep(4)
    assert requests_of("c") == before
    subprocess.run("nft delete table ip cut".split(), check=True)
    assert_whole_and_polite(tiptoe, web, nodes, 3 * PAGES)
    assert requests_of("c") > before


def test_tls_and_two_crawls_on_one_server(tiptoe, web):
    make_certificate("localhost")
    port = tiptoe.start_nats("--auth", "s3cret", "--tls", "--tlscert", "cert.pem", "--tlskey", "key.pem")
    web.pages = {"*": tree(5)}
    cluster = ["--cluster", f"tls://s3cret@localhost:{port}"]
    tiptoe.crawl(web.url(), *cluster, "--dir", "untrusting", code=1)
    for name in ("one", "two"):
        tiptoe.crawl(web.url(), *cluster, "--nats-ca", "cert.pem", "--name", name, "--dir", name)
        assert len(tiptoe.rows("--dir", name)) == 5
        assert b"s3cret" not in pathlib.Path(name, "data.mdb").read_bytes()


def test_a_server_that_is_absent_or_has_no_jetstream_is_named(tiptoe):
    port = free_port()
    complaint = tiptoe.crawl("a.test", "--cluster", f"nats://me:s3cret@127.0.0.1:{port}", code=1).stderr
    assert "nats-server" in complaint and "s3cret" not in complaint
    tiptoe.start_program("nats-server", "-a", "127.0.0.1", "-p", port, port=port)
    assert "-js" in tiptoe.crawl("a.test", "--cluster", f"nats://127.0.0.1:{port}", code=1).stderr


def test_orders_recrawls_and_alerts_span_the_cluster(tiptoe, web):
    cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
    pathlib.Path("watch.ini").write_text(f"[channel hook]\nurl = {web.url('/hook', '127.0.0.1')}\nevery = 0\n"
                                         "[alert edits]\non = changed\nchannel = hook\n")
    web.pages = {"/hook": "", "*": tree(1)}
    seeds = [web.url(host=f"h{n}.test") for n in range(HOSTS)]
    nodes = [tiptoe.start(*cluster, "--node", name, "--dir", name, "--stay", "--config", "watch.ini") for name in "ab"]
    wait_for(lambda: all(pathlib.Path(name, "control.sock").exists() for name in "ab"))
    wait_for(lambda: sum(node["share"] > 0 for node in tiptoe.status(*cluster)["nodes"]) == 2)
    tiptoe("block", "h0.test", *cluster)
    tiptoe("add", *seeds, *cluster)
    wait_for(lambda: len(tiptoe.rows(*cluster, "--fields", "url")) == HOSTS - 1)
    assert "h1.test" in tiptoe("cat", seeds[1], *cluster).stdout
    web.pages["*"] = tree(1, padding=8)
    tiptoe("recrawl", *cluster)

    def alerted():
        return sorted(alert["url"] for hit in web.hits if hit.body for alert in json.loads(hit.body)["alerts"])
    wait_for(lambda: alerted() == sorted(seeds[1:]))
    tiptoe("stop", *cluster)
    assert [node.wait(60) for node in nodes] == [0, 0] and all(hit.host != "h0.test" for hit in web.hits)


def test_a_lone_folder_joins_and_a_lost_nodes_pages_are_fetched_again(tiptoe, web):
    cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
    web.pages = {"*": tree(40)}
    tiptoe.crawl(web.url(), "--dir", "a", "--max-pages", 10)
    tiptoe.crawl(*cluster, "--dir", "a", "--node", "a", "--max-pages", "none")
    assert len(tiptoe.rows("--dir", "a")) == 40 and len(web.hits) == 41
    tiptoe("forget", "a", *cluster)
    tiptoe.crawl(*cluster, "--dir", "b", "--node", "b")
    assert len(tiptoe.rows("--dir", "b")) == 40
