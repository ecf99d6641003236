"""Three nodes on real NATS servers, judged from the web server's log."""
import datetime
import json
import pathlib
import shutil
import subprocess
import time
import urllib.request

import pytest
from conftest import free_port, listens, make_certificate, tree, wait_for

HOSTS, PAGES, LEASE, DELAY = 30, 60, 8, 0.2


def start_three_servers(tiptoe, address="127.0.0.1", with_two=None):
    """`with_two` is called, with the servers' URLs, before the third starts."""
    ports = [[free_port() for _ in range(3)] for _ in range(3)]
    routes = ",".join(f"nats://127.0.0.1:{route}" for _, route, _ in ports)
    urls = ",".join(f"nats://me:s3cret@127.0.0.1:{client}" for client, _, _ in ports)
    servers = {}
    for n, (client, route, monitor) in enumerate(ports):
        if n == 2 and with_two:
            with_two(urls)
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
    return urls, servers, state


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
    silent_from = time.time()
    time.sleep(4)
    silent_until = time.time() - 1  # The log has whole seconds. Its lines may be written late, so they are not counted.
    subprocess.run("nft delete table ip cut".split(), check=True)
    assert_whole_and_polite(tiptoe, web, nodes, 3 * PAGES)
    times = [datetime.datetime.fromisoformat(json.loads(line)["time"]).timestamp() for line in open("c.log")]
    assert not [at for at in times if silent_from < at < silent_until] and max(times) > silent_until


def test_tls_and_two_crawls_on_one_server(tiptoe, web, monkeypatch):
    # libnats 3.4 reads and writes one TLS connection from two threads of its own. As it closes, the reader may write
    # an alert into the buffer that the writer used last. Our own use of OpenSSL is checked in all other tests.
    pathlib.Path("tsan.txt").write_text("race:libssl.so\nrace:libcrypto.so\n")
    monkeypatch.setenv("TSAN_OPTIONS", "suppressions=tsan.txt")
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
    complaint = tiptoe.crawl("a.test", "--cluster", f"nats://me:s3cret,2@127.0.0.1:{port}", code=1).stderr
    assert "comma" in complaint and "s3cret" not in complaint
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


def test_streams_that_began_with_two_servers_get_their_third_copy(tiptoe, web):
    web.pages = {"*": tree(5)}
    urls, _, state = start_three_servers(tiptoe, with_two=lambda urls: tiptoe.crawl(web.url(), "--cluster", urls))
    tiptoe.crawl(web.url(host="b.test"), "--cluster", urls)
    wait_for(lambda: state()["streams"] == 2)
    assert len(tiptoe.rows()) == 10


def test_a_node_keeps_to_its_own_crawl_and_takes_no_orders_alone(tiptoe, web):
    cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
    web.pages = {"*": tree(40)}
    advice = tiptoe.crawl(web.url(), *cluster, "--name", "news", "--max-pages", 5).stderr
    assert f"tiptoe crawl {' '.join(cluster)} --name news" in advice
    assert "--name news" in tiptoe.crawl(*cluster, code=1).stderr
    assert "--cluster" in tiptoe("block", "a.test", code=1).stderr


def test_settings_of_the_crawl_spread_and_those_of_a_node_do_not(tiptoe, web):
    cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
    web.pages = {"/moved": (301, {"Location": web.url(host="h1.test")}, ""), "*": tree(1)}
    tiptoe.crawl(web.url(), "--dir", "b", "--max-pages", 1)
    tiptoe("block", "bad.test", "--dir", "b")
    nodes = [tiptoe.start(*cluster, "--dir", "a", "--stay")]
    wait_for(pathlib.Path("a/control.sock").exists)
    nodes.append(tiptoe.start(*cluster, "--dir", "b", "--stay"))
    wait_for(lambda: "bad.test" in tiptoe("config", "--dir", "a").stdout)
    wait_for(lambda: sum(node["share"] > 0 for node in tiptoe.status(*cluster)["nodes"]) == 2)
    moved = [web.url("/moved", f"h{n}.test") for n in range(HOSTS)]
    tiptoe("add", *moved, "--dir", "b", "--retries", 7, "--bandwidth", "9M")
    wait_for(lambda: "retries = 7" in tiptoe("config", "--dir", "a").stdout)
    assert "9M" in tiptoe("config", "--dir", "b").stdout and "9M" not in tiptoe("config", "--dir", "a").stdout
    wait_for(lambda: tiptoe.status(*cluster)["fetched"] == HOSTS + 2)
    assert all("h1.test" in tiptoe("cat", url, *cluster).stdout for url in moved)
    tiptoe("stop", *cluster)
    assert [node.wait(60) for node in nodes] == [0, 0]
    assert "only a part" in tiptoe("export", "--dir", "a").stderr
    assert "only a part" not in tiptoe("export", "--dir", "a", "--dir", "b").stderr


def test_a_node_without_the_crawls_login_does_not_fetch(tiptoe, web):
    cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
    web.pages = {"*": tree(40)}
    tiptoe.crawl(web.url(), *cluster, "--dir", "a", "--bearer", "s3cret", "--max-pages", 5)
    assert "credentials" in tiptoe.crawl(*cluster, "--dir", "b", "--max-pages", "none", code=1).stderr
    tiptoe("recrawl", *cluster, "--bearer", "s3cret")
    tiptoe.crawl(*cluster, "--dir", "a", "--bearer", "s3cret", "--max-pages", "none")
    assert len(tiptoe.rows("--dir", "a")) == 40 and all(hit.headers["Authorization"] for hit in web.hits)


def test_a_snapshot_keeps_the_order_of_a_queue(tiptoe, web):
    cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
    web.pages = {"*": tree(0)}
    tiptoe("add", *[web.url(f"/{n}") for n in range(50)], "--dir", "a")
    tiptoe.crawl(*cluster, "--dir", "a", "--max-pages", 1)
    tiptoe.crawl(*cluster, "--dir", "b", "--max-pages", "none")
    assert [hit.path for hit in web.hits if hit.path != "/robots.txt"] == [f"/{n}" for n in range(50)]


def test_a_journal_that_has_gone_back_loses_nothing(tiptoe, web):
    def run_on_nats(*commands):
        cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
        for command, *arguments in commands:
            tiptoe.crawl(*arguments, *cluster) if command == "crawl" else tiptoe(command, *arguments, *cluster)
        tiptoe.started[-1].terminate()
        tiptoe.started[-1].wait()
    web.pages = {"*": tree(3)}
    seeds = [web.url(host=f"h{n}.test") for n in range(HOSTS)]
    run_on_nats(["crawl", seeds[0]])
    shutil.copytree("nats", "earlier")
    run_on_nats(["crawl", *seeds])
    shutil.rmtree("nats")
    shutil.move("earlier", "nats")
    run_on_nats(["crawl"], ["add", *[seed + "9" for seed in seeds]], ["crawl"])
    assert len(tiptoe.rows()) == 4 * HOSTS


def test_a_lost_node_raises_an_alert(tiptoe, web):
    cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
    pathlib.Path("watch.ini").write_text(f"[channel hook]\nurl = {web.url('/hook', '127.0.0.1')}\nevery = 0\n"
                                         "[alert nodes]\non = node-lost\nchannel = hook\n")
    web.pages = {"/hook": ""}
    nodes = [tiptoe.start(*cluster, "--node", name, "--dir", name, "--lease", 3, "--stay", "--config", "watch.ini")
             for name in "ab"]
    wait_for(lambda: all(pathlib.Path(name, "control.sock").exists() for name in "ab"))
    wait_for(lambda: sum(node["share"] > 0 for node in tiptoe.status(*cluster)["nodes"]) == 2)
    nodes[1].kill()
    wait_for(lambda: any(b"the node b has fallen silent" in hit.body for hit in web.hits))


def test_a_node_that_is_killed_with_work_in_hand_is_taken_over(tiptoe, web):
    urls = f"nats://127.0.0.1:{tiptoe.start_nats()}"
    web.take_exact_times()
    nodes = start_nodes(tiptoe, web, dict.fromkeys("abc", urls), PAGES)
    nodes.pop().kill()
    assert [node.wait(240) for node in nodes] == [0, 0]
    assert len(tiptoe.rows("--dir", "a", "--dir", "b", "--dir", "c", "--fields", "url")) == HOSTS * PAGES
    assert web.least_gap() >= DELAY
