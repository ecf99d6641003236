"""A cluster answers and recovers as one crawl, on a real NATS server."""
import json
import pathlib
import shutil
import signal
import subprocess
import urllib.request

import pytest
from conftest import TIPTOE, free_port, page, tree, wait_for

HOSTS = 12


def seeds_of(web):
    return [web.url(host=f"h{n}.test") for n in range(HOSTS)]


def start_server(tiptoe, port, *options):
    return tiptoe.start_program("nats-server", "-js", "-a", "127.0.0.1", "-p", port, "-sd", "nats", *options, port=port)


def end(process):
    process.terminate()
    process.wait()


def start_two_nodes(tiptoe, cluster, *options):
    nodes = [tiptoe.start(*cluster, "--node", name, "--dir", name, "--stay", *options) for name in "ab"]
    wait_for(lambda: all(pathlib.Path(name, "control.sock").exists() for name in "ab"))
    wait_for(lambda: sum(node["share"] > 0 for node in tiptoe.status(*cluster)["nodes"]) == 2)
    return nodes


def wait_for_end(tiptoe, cluster, fetched):
    wait_for(lambda: (status := tiptoe.status(*cluster))["state"] == "finished" and status["fetched"] == fetched)


def pages_asked(web):
    return sum(hit.path != "/robots.txt" for hit in web.hits)


def test_links_to_few_subdomains_are_no_trap_on_any_node(tiptoe, web):
    cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
    links = [web.url(f"/{n}", f"s{n % 12}.shop.test") for n in range(3000)]
    web.pages = {"/": page("Home", *links), "*": ""}
    start_two_nodes(tiptoe, cluster, "--scope", "domain")
    tiptoe("add", web.url(host="shop.test"), *cluster)
    wait_for(lambda: web.hits and tiptoe.status(*cluster)["state"] == "finished", 200)
    assert pages_asked(web) == 3001


def test_a_joining_nodes_settings_reach_the_others_workers(tiptoe, web):
    cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
    web.pages = {"/": page("Home", "/logo"), "/logo": lambda r: (200, {"Content-Type": "image/png"}, r.headers["Host"])}
    start_two_nodes(tiptoe, cluster)
    tiptoe("add", *seeds_of(web), *cluster)
    wait_for_end(tiptoe, cluster, HOSTS)
    web.hits.clear()
    tiptoe.start(*cluster, "--dir", "c", "--stay", "--types", "all", "--user-agent", "other/1")
    wait_for_end(tiptoe, cluster, 2 * HOSTS)
    assert {hit.headers["User-Agent"] for hit in web.hits} == {"other/1"}


def test_a_journal_that_goes_back_does_not_run_an_old_recrawl_again(tiptoe, web):
    port = free_port()
    cluster = ["--cluster", f"nats://127.0.0.1:{port}"]
    web.pages = {"*": tree(2)}
    server = start_server(tiptoe, port)
    tiptoe.crawl(*seeds_of(web), *cluster)
    tiptoe("recrawl", *cluster)
    tiptoe.crawl(*cluster)
    end(server)
    shutil.copytree("nats", "earlier")
    server = start_server(tiptoe, port)
    tiptoe.crawl(web.url(host="late.test"), *cluster)
    end(server)
    shutil.rmtree("nats")
    shutil.move("earlier", "nats")
    start_server(tiptoe, port)
    assert pages_asked(web) == 4 * HOSTS + 2
    tiptoe.crawl(*cluster)
    assert pages_asked(web) == 4 * HOSTS + 2


@pytest.mark.parametrize("mishap", ["refused login", "lost store"])
def test_nodes_recover_by_themselves(tiptoe, web, mishap):
    port = free_port()
    cluster = ["--cluster", f"nats://right@127.0.0.1:{port}"]
    web.pages = {"*": tree(40)}
    server = start_server(tiptoe, port, "--auth", "right")
    nodes = start_two_nodes(tiptoe, cluster, "--lease", 3, "--delay", 0.1)
    tiptoe("add", *seeds_of(web), *cluster)
    wait_for(lambda: pages_asked(web) > 3 * HOSTS)
    end(server)
    if mishap == "lost store":
        shutil.rmtree("nats")
    else:
        log = pathlib.Path("nats.log")
        server = start_server(tiptoe, port, "--auth", "wrong", "-l", log)
        wait_for(lambda: log.read_text().count("authentication error") >= 8)
        end(server)
    start_server(tiptoe, port, "--auth", "right")
    wait_for(lambda: len(tiptoe.rows("--dir", "a", "--dir", "b", "--fields", "url")) == 40 * HOSTS)
    assert web.least_gap() >= 0.1 and all(node.poll() is None for node in nodes)


@pytest.mark.own_network
def test_an_export_comes_through_a_slow_link(tiptoe, web):
    port = free_port()
    tiptoe.start_program("nats-server", "-js", "-p", port, "-sd", "nats", port=port)
    cluster = ["--cluster", f"nats://127.0.0.1:{port}"]
    web.pages = {"*": tree(1, padding=40000)}
    start_two_nodes(tiptoe, cluster)
    tiptoe("add", *seeds_of(web), *cluster)
    wait_for_end(tiptoe, cluster, HOSTS)
    subprocess.run(["ip", "link", "set", "lo", "mtu", "1500"], check=True)
    subprocess.run(["tc", "-batch", "-"], check=True, text=True, input="""qdisc add dev lo root handle 1: htb
        class add dev lo parent 1: classid 1:1 htb rate 250kbit
        filter add dev lo parent 1: protocol ip u32 match ip src 127.0.0.3 flowid 1:1\n""")
    assert len(tiptoe.rows("--cluster", f"nats://127.0.0.3:{port}", "--fields", "url,text")) == HOSTS


def test_report_changes_and_the_dashboard_answer_for_the_whole_crawl(tiptoe, web):
    cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
    web.pages = {"/": lambda request: page(request.headers["Host"], "/gone")}
    start_two_nodes(tiptoe, cluster)
    tiptoe("add", *seeds_of(web), *cluster)
    wait_for_end(tiptoe, cluster, 2 * HOSTS)
    tiptoe.crawl(*seeds_of(web), "--dir", "alone")
    port = free_port()
    tiptoe.start_program(TIPTOE, "serve", "--listen", port, *cluster, port=port)

    def api(path):
        return json.load(urllib.request.urlopen(f"http://127.0.0.1:{port}/api/{path}"))

    def broken(report):
        return sorted(json.dumps(row, sort_keys=True) for row in report["broken"]["items"])
    alone = broken(json.loads(tiptoe("report", "--json", "--dir", "alone").stdout))
    assert len(alone) == HOSTS
    assert broken(json.loads(tiptoe("report", "--json", *cluster).stdout)) == broken(api("report")) == alone
    assert all(seed in tiptoe("changes", *cluster).stdout for seed in seeds_of(web)[::5])
    first = api("changes?limit=7")
    events = first["events"] + api(f"changes?limit=7&page={first['page']}")["events"]
    assert sorted(event["url"] for event in events) == sorted(seeds_of(web))
    assert len(api("hosts")["hosts"]) == HOSTS


@pytest.mark.parametrize("limits", ["", "max_file: 256M, max_bytes_required: true"])
def test_streams_fit_the_account_and_the_feed_is_bounded(tiptoe, web, limits):
    pathlib.Path("nats.conf").write_text(
        f"accounts: {{A: {{jetstream: {{{limits}}}, users: [{{user: u, password: p}}]}}}}")
    monitor = free_port()
    url = f"nats://u:p@127.0.0.1:{tiptoe.start_nats('-c', 'nats.conf', '-m', monitor)}"
    web.pages = {"*": tree(5)}
    node = tiptoe.start(web.url(), "--cluster", url, "--publish", url, "--stay")

    def feeds():
        state = json.load(urllib.request.urlopen(f"http://127.0.0.1:{monitor}/jsz?streams=true&config=true"))
        return [stream for account in state.get("account_details", []) for stream in account.get("stream_detail", [])
                if stream["name"].endswith("changes") and stream["state"]["messages"] == 5]
    config = wait_for(feeds)[0]["config"]
    assert 0 < config["max_bytes"] <= 2**30 and config["discard"] == "old"
    node.send_signal(signal.SIGTERM)
    node.wait(60)


def test_a_stopped_node_is_still_missed_after_nats_has_lost_its_store(tiptoe, web):
    port, dashboard = free_port(), free_port()
    server, cluster, web.pages = start_server(tiptoe, port), ["--cluster", f"nats://127.0.0.1:{port}"], {"*": tree(3)}
    _, b = start_two_nodes(tiptoe, cluster, "--lease", 2)
    tiptoe("add", *cluster, *seeds_of(web))
    wait_for_end(tiptoe, cluster, 3 * HOSTS)
    end(b)
    tiptoe.start_program(TIPTOE, "serve", *cluster, "--listen", dashboard, port=dashboard)
    hosts = f"http://127.0.0.1:{dashboard}/api/hosts"
    wait_for(lambda: len(json.load(urllib.request.urlopen(hosts))["hosts"]) == HOSTS)
    end(server)
    shutil.rmtree("nats")
    start_server(tiptoe, port)
    wait_for(lambda: '"finished"' in tiptoe("status", "--json", *cluster, code=None).stdout)
    assert "the node b has pages" in tiptoe("export", *cluster, code=1).stderr
    tiptoe("forget", "b", *cluster)
    wait_for(lambda: len(tiptoe.rows(*cluster)) == 3 * HOSTS)


def test_a_cluster_gives_one_reason_for_a_link_and_claims_no_effect_for_an_order(tiptoe, web):
    cluster = ["--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}"]
    web.pages = {"/robots.txt": "User-agent: *\nDisallow: /no", "/": lambda r: page(r.headers["Host"], "/no")}
    start_two_nodes(tiptoe, cluster)
    tiptoe("add", *cluster, *seeds_of(web))
    wait_for_end(tiptoe, cluster, HOSTS)
    assert tiptoe("report", *cluster).stdout.count("Disallow: /no\n") == HOSTS
    assert "passed to the cluster" in tiptoe("unblock", "other.test", *cluster).stderr
