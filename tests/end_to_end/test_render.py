"""Pages that need their scripts, in a real browser."""
import json
import os
import pathlib
import shutil
import signal
import socket
import subprocess
import time

import pytest
from conftest import (LOCAL, NODE_TOOLS, Web, crawl_pages, export_by_path, needs_node_tools, page, real_pages, replay,
                      wait_for)

AUTO = ("--render", "auto")
MODULES = NODE_TOOLS / "node_modules"
PROSE = "<p>The ferry left at nine, and the harbour master wrote it in the book.</p>" * 30


def app(script):
    return f"<title>App</title><div id=root></div><script>const show = t => root.innerHTML += t; {script}</script>"


def code(source, **headers):
    return 200, {"Content-Type": "text/javascript", **headers}, source


def data(text, status=200, **headers):
    return status, {"Content-Type": "text/plain", "Access-Control-Allow-Origin": "*", **headers}, text


def showing(path, options="{}"):
    return app(f"fetch('{path}', {options}).then(r => r.text()).then(show, () => show('refused'))")


def texts(tiptoe, *options):
    return {"/" + row["url"].split("/", 3)[3]: row["text"].strip() for row in tiptoe.rows(*options)}


def paths(web):
    return [hit.path for hit in web.hits if hit.path != "/robots.txt"]


def notes(tiptoe, url):
    return json.loads(tiptoe("explain", "--json", url).stdout)["visits"][0]["render"]


def descendants(pid):
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
    return [*map(int, children), *(other for child in children for other in descendants(child))]


def test_stored_shells_are_counted_and_rendered_later_without_a_request(tiptoe, web):
    web.pages = {"/": app("show('<p>made <a href=/next>here</a>')"), "/next": PROSE + "<script></script>"}
    assert "1 page looks like a shell" in tiptoe.crawl(web.url()).stderr
    assert "--render auto" in tiptoe("status").stdout
    tiptoe.crawl(*AUTO)
    assert paths(web) == ["/", "/next"] and texts(tiptoe)["/"] == "made here"
    assert {path: row["rendered"] for path, row in export_by_path(tiptoe, "rendered").items()} == {
        "/": True, "/next": False}
    assert (tiptoe.status()["shells"], tiptoe.status()["rendered"]) == (0, 1)
    tiptoe("verify")


def test_a_section_renders_only_its_host(tiptoe, web):
    web.pages = {"/": app("show('made')")}
    pathlib.Path("c.ini").write_text("[host b.test]\nrender = always\n")
    tiptoe.crawl(web.url(), web.url(host="b.test"), "--config", "c.ini")
    assert {row["url"]: row["text"] for row in tiptoe.rows()} == {web.url(): "", web.url(host="b.test"): "made"}


def test_without_a_browser_nothing_is_lost_and_the_package_is_named(tiptoe, web):
    web.pages = {"/": app("show('made')")}
    assert "chromium-headless-shell" in tiptoe.crawl(web.url(), *AUTO, "--browser", "absent", code=1).stderr
    assert "does not start" in tiptoe.crawl(web.url(), *AUTO, "--browser", "/bin/false", code=1).stderr
    tiptoe.crawl(web.url(), "--browser", shutil.which("chromium"))
    assert texts(tiptoe) == {"/": "made"}


def test_new_data_behind_the_same_shell_is_a_change(tiptoe, web):
    web.pages = {"/": (200, {"ETag": '"1"'}, showing("/data")), "/data": data("one")}
    tiptoe.crawl(web.url(), *AUTO, "--keep", 2, "--retries", 0)
    for reply in (data("one"), data("two"), data("down", 500), data("three"), data("four")):
        web.pages["/data"] = reply
        tiptoe("recrawl")
        assert texts(tiptoe) == {"/": "two" if reply[0] == 500 else reply[2]}
    assert paths(web) == ["/", "/data"] * 6
    assert [row["change"] for row in tiptoe.rows("--since", 0)][-2:] == ["changed", "changed"]
    tiptoe("compact")
    tiptoe("verify")
    assert texts(tiptoe) == {"/": "four"} and tiptoe("cat", web.url()).stdout == showing("/data")


def test_a_part_is_tried_again_and_may_turn_out_to_be_a_page(tiptoe, web):
    replies = iter([data("busy", 503)])
    web.pages = {"/": showing("/part"), "/part": lambda _: next(replies, page("Part", "/later")),
                 "/later": page("Later", "/part")}
    tiptoe.crawl(web.url(), *AUTO)
    assert sorted(texts(tiptoe)) == ["/", "/later", "/part"]
    tiptoe("verify")


def test_explain_names_what_was_refused(tiptoe, web):
    web.pages = {"/robots.txt": data("User-agent: *\nDisallow: /secret"), "/": app("""
        fetch('/secret'); fetch('/x', {method: 'DELETE'}); fetch('/excluded'); new EventSource('/events');
        fetch('/count', {method: 'POST', keepalive: true}); navigator.sendBeacon('/count');
        show('<form action=/sent><button>text</button></form><img src=/a.png><video src=/a.mp4></video>');
        document.forms[0].submit(); document.querySelector('button').click()""")}
    tiptoe.crawl(web.url(), *AUTO, "--exclude", "excluded")
    assert paths(web) == ["/"]
    refused = {item["url"].rpartition("/")[2]: item["why"] for item in notes(tiptoe, web.url())["refused"]}
    assert sorted(refused) == ["events", "excluded", "secret", "x"] and "line 2" in refused["secret"]
    assert "has scripts and little text" in tiptoe("explain", web.url()).stdout


def test_a_page_that_never_stops_asking_is_cut(tiptoe, web):
    web.pages = {"/": page("Home", "/poll", "/many"), "/robots.txt": None, "*": data("x"),
                 "/poll": app("show('polling'); setInterval(() => fetch('/tick?' + Math.random()), 10)"),
                 "/many": app("show('asking'); for (let i = 0; i < 3000; i++) fetch('/item/' + i)")}
    tiptoe.crawl(web.url(), *AUTO)
    assert (texts(tiptoe)["/poll"], texts(tiptoe)["/many"]) == ("polling", "asking") and len(web.hits) < 150
    assert "too many requests" in notes(tiptoe, web.url("/many"))["cut"]


def test_a_page_that_spins_or_hogs_keeps_what_it_has(tiptoe, web):
    web.pages = {"/": page("Home", "/spin", "/hog", "/good"), "/good": app("show('well')"),
                 "/spin": app("show('so far'); setInterval(() => { for (;;); })"),
                 "/hog": "<p>served</p>" + app("const a = []; for (;;) a.push(new Uint8Array(1e7).fill(1))")}
    tiptoe.crawl(web.url(), *AUTO, "--timeout", 8)
    assert [texts(tiptoe)[path] for path in ("/spin", "/hog", "/good")] == ["so far", "served", "well"]
    assert "--timeout" in notes(tiptoe, web.url("/spin"))["cut"]


def test_late_and_hidden_content(tiptoe, web):
    web.pages = {"/m.js": code("import {w} from './w.js'; show(w); import('./w.js').then(m => show(m.v))"),
                 "/w.js": code("export const w = '<p>module', v = '<p>dynamic'"),
                 "/worker.js": code("onmessage = () => postMessage('<p>worker')"),
                 "/": app("""
        const part = () => document.body.appendChild(document.createElement('div'));
        const host = part(); host.innerHTML = '<b slot=s>slotted</b><i>unslotted</i>';
        host.attachShadow({mode: 'closed'}).innerHTML = '<p>closed <slot name=s></slot>';
        let pages = 0; const end = part();
        new IntersectionObserver(([e]) => e.isIntersecting && pages < 4 && show(`<p>more${++pages}`)).observe(end);
        addEventListener('scroll', () => show('<p>scrolled'), {once: true});
        const worker = new Worker('/worker.js'); worker.onmessage = e => show(e.data); worker.postMessage(1);
        indexedDB.open('d').onsuccess = () => show('<p>database');
        setTimeout(() => show('<p>timer é\\ud800'), 8000); (function spin() { requestAnimationFrame(spin); })();
        """) + "<script type=module src=/m.js></script><noscript>unscripted</noscript>"}
    tiptoe.crawl(web.url(), *AUTO)
    assert set(texts(tiptoe)["/"].split()) == {"module", "dynamic", "closed", "slotted", "more1", "more2", "more3",
                                               "more4", "scrolled", "worker", "database", "timer", "é\ufffd"}


def test_a_script_that_wipes_a_whole_page_does_not_replace_it(tiptoe, web):
    web.pages = {"/robots.txt": data("User-agent: *\nDisallow: /api"),
                 "/": PROSE + app("fetch('/api').catch(() => document.body.innerHTML = 'Error')")}
    tiptoe.crawl(web.url(), "--render", "always")
    assert "harbour" in texts(tiptoe)["/"]


def test_a_host_that_gains_nothing_is_spared(tiptoe, web):
    crawl_pages(tiptoe, web, {f"/{n}": f"<p>{n}<script>1</script>" for n in range(60)}, *AUTO, "--delay", 0.1)
    assert 10 <= tiptoe.status()["rendered"] <= 30


def test_few_real_pages_look_like_shells(tiptoe, web):
    pages = {f"/{n}": found["html"] for n, found in enumerate(real_pages())}
    crawl_pages(tiptoe, web, pages)
    assert tiptoe.status()["shells"] < len(pages) / 50


def test_sites_share_no_storage_and_no_login(tiptoe, web):
    private = web.url("/private")
    web.pages = {"/private": lambda r: data(f"{r.headers['Authorization']} {r.headers['Cookie']}",
                                            **{"Cache-Control": "max-age=600"}),
                 "/": lambda r: app(f"""show(localStorage.seen + document.cookie + ' '); localStorage.seen = 1;
                    document.cookie = 'c=1'; fetch('{private}').then(r => r.text()).then(show);
                    fetch('file:///etc/passwd').then(() => show('file'), () => 0)""")}
    web.pages["/again"] = web.pages["/"]
    pathlib.Path("c.ini").write_text("[host a.test]\nbearer = secret\n")
    pathlib.Path("jar").write_text("a.test\tFALSE\t/\tFALSE\t0\tsession\t7\n")
    for seeds in ((web.url(), web.url("/again")), (web.url(host="b.test"),)):
        tiptoe.crawl(*seeds, *AUTO, "--config", "c.ini", "--cookies", "jar")
    assert [row["text"] for row in tiptoe.rows("--all", "--type", "text/html")] == [
        "undefined Bearer secret session=7"] * 2 + ["undefined None None"]


def test_the_browser_is_jailed_and_replaced_and_sends_nothing(tiptoe, web):
    with socket.socket(type=socket.SOCK_DGRAM) as udp, socket.create_server(("127.0.0.1", 0)) as tcp:
        udp.bind(("127.0.0.1", 0))
        there = f"127.0.0.1:{tcp.getsockname()[1]}"
        web.pages = {"/slow": lambda _: time.sleep(3) or data("done"), "/": app(f"""
            new WebSocket('ws://{there}/'); show('<link rel=preconnect href=http://{there}>');
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{udp.getsockname()[1]}'}}]}});
            peer.createDataChannel(''); peer.setLocalDescription(); fetch('/slow').then(r => r.text()).then(show)""")}
        crawler = tiptoe.start(web.url(), *AUTO)
        wait_for(lambda: "/slow" in paths(web))
        processes = [pathlib.Path(f"/proc/{pid}") for pid in descendants(crawler.pid)]
        renderers = [p for p in processes if b"--type=renderer" in (p / "cmdline").read_bytes()]
        assert renderers and all("Seccomp:\t2" in (p / "status").read_text() for p in renderers)
        for process in processes:
            assert "Uid:\t0" not in (process / "status").read_text()
            interfaces = (process / "net/dev").read_text().splitlines()[2:]
            assert not any(int(count) for line in interfaces for count in line.split()[1:])
        assert not os.path.exists(f"{processes[0]}/root{os.getcwd()}/tiptoe-crawl/data.mdb")
        os.killpg(os.getpgid(int(processes[0].name)), signal.SIGKILL)
        assert crawler.wait(120) == 0 and texts(tiptoe) == {"/": "done"}
        tcp.setblocking(False)
        for receive in (tcp.accept, lambda: udp.recv(1, socket.MSG_DONTWAIT)):
            pytest.raises(BlockingIOError, receive)


def test_a_slow_site_gives_its_tab_up(tiptoe, web):
    with Web() as quick:
        scripts = "".join(f"<script src=/{n}.js></script>" for n in range(12))
        web.pages = {"/robots.txt": data("User-agent: *\nCrawl-delay: 2"), "/": app("show('slow')") + scripts,
                     "*": code("")}
        quick.pages = {"/": lambda _: wait_for(lambda: "/0.js" in paths(web)) and showing("/data"),
                       "/data": data("quick")}
        tiptoe.crawl(web.url(), quick.url(host="b.test"), *AUTO, "--memory", "128M")
        quick.shutdown()
    assert [row["text"] for row in tiptoe.rows()] == ["quick", "slow"]
    assert len(paths(web)) == 13 and web.least_gap() >= 2


def test_budgets_and_signals_leave_no_page_half_done(tiptoe, web):
    web.pages = {"/robots.txt": None, "*": lambda r: data(r.path) if "api" in r.path else app("""
        fetch('/api' + location.pathname).then(r => r.text()).then(t => { const n = +location.pathname.slice(1);
            show(t + [1, 2, 3].map(i => `<a href=/${Math.min(3 * n + i, 14)}></a>`).join('')); })""")}
    tiptoe.crawl(web.url("/0"), *AUTO, "--max-pages", 3)
    assert len(texts(tiptoe)) == 3
    crawler = tiptoe.start("--max-pages", "none", "--delay", 0.2)
    wait_for(lambda: len(web.hits) > 12)
    crawler.terminate()
    assert crawler.wait(60) == 143
    tiptoe.crawl()
    assert texts(tiptoe) == {f"/{n}": f"/api/{n}" for n in range(15)}
    tiptoe("verify")


def test_a_cluster_asks_each_host_from_one_node(tiptoe, web):
    hosts, padding = [f"h{n}.test" for n in range(6)], os.urandom(700_000).hex()
    web.pages = {"/big.js": code(f"show(location.hostname) // {padding}"),
                 "/": app("") + f"<script src={web.url('/big.js', 'cdn.test')}></script>"}
    cluster = ("--cluster", f"nats://127.0.0.1:{tiptoe.start_nats()}")
    nodes = [tiptoe.start(*cluster, *AUTO, "--dir", name, "--node", name, "--delay", 0.2, "--stay") for name in "ab"]
    wait_for(lambda: all(os.path.exists(f"{name}/control.sock") for name in "ab") and
             [node["share"] > 0 for node in tiptoe.status(*cluster).get("nodes", [])] == [True, True])
    tiptoe("add", *cluster, *(web.url(host=host) for host in hosts))
    wait_for(lambda: tiptoe.status(*cluster)["pages"] == len(hosts), 200)
    assert sorted(row["text"] for row in tiptoe.rows(*cluster)) == hosts
    assert all(tiptoe.rows("--dir", name) for name in "ab") and all(node.poll() is None for node in nodes)
    assert paths(web).count("/big.js") == 1 and web.least_gap() >= 0.2


@pytest.mark.parametrize("trouble", [{"/app.js": None}, {"/text": data("no", 403)}, {"/text": data("no", 401)}])
def test_a_script_or_data_that_is_turned_down_does_not_replace_the_page(tiptoe, web, trouble):
    web.pages = {"/": app("") + "<script src=/app.js></script>", "/me": data("", 401), "/text": data("first"),
                 "/app.js": code("""fetch('/me'); fetch('/text').then(async r => r.status == 401 ?
                     location = '/login' : show(r.ok ? await r.text() : 'Something went wrong'))""",
                                 **{"Cache-Control": "no-store"})}
    tiptoe.crawl(web.url(), *AUTO)
    web.pages["/text"] = data("second")
    tiptoe("recrawl")
    web.pages |= trouble
    tiptoe("recrawl")
    assert texts(tiptoe) == {"/": "second"} and tiptoe.status()["failed"] == 1
    assert "/me: the server answered 401" in tiptoe("explain", web.url()).stdout


def test_a_run_that_only_renders_has_had_something_to_do(tiptoe, web):
    web.pages = {"/": app("show('hello')")}
    tiptoe.crawl(web.url())
    assert "nothing left" not in tiptoe.crawl(*AUTO).stderr and texts(tiptoe) == {"/": "hello"}


def test_shells_that_were_cut_as_duplicates_come_back_once_they_are_rendered(tiptoe, web):
    web.pages = {"/robots.txt": None, "/": PROSE + page("All", *(f"/p/{n}" for n in range(150))),
                 "*": app("show(location.pathname)")}
    tiptoe.crawl(web.url(), "--delay", 0.02)
    assert tiptoe.status()["skipped"]["trap-duplicates"]
    tiptoe.crawl(*AUTO)
    assert len(texts(tiptoe)) == 151


def test_a_page_of_links_alone_does_without_a_dead_script(tiptoe, web):
    web.pages = {"/": app("show('<a href=/1><img></a>')") + "<script src=/stats.js></script>", "/1": page("One")}
    tiptoe.crawl(web.url(), *AUTO)
    assert sorted(texts(tiptoe)) == ["/", "/1"]


def bundle(source, suffix):
    pathlib.Path("main" + suffix).write_text(source)
    return code(subprocess.check_output(
        [MODULES / ".bin/esbuild", "main" + suffix, "--bundle", "--minify", "--format=esm", "--log-level=error"],
        env={**os.environ, "NODE_PATH": str(MODULES)}))


def react_site():
    return {"/main.js": bundle("""
        import React from 'react'; import {createRoot} from 'react-dom/client';
        import {createBrowserRouter, RouterProvider, Link, useLoaderData} from 'react-router';
        const Note = () => <main><h1>{useLoaderData()}</h1><Link to="/guide">Guide</Link></main>;
        const loader = ({params}) => fetch('/ask', {method: 'POST', headers: {'Content-Type': 'application/json'},
            body: JSON.stringify({name: params.name ?? 'home'})}).then(r => r.text());
        createRoot(root).render(<RouterProvider router={createBrowserRouter([{path: '/:name?', Component: Note,
            loader}])}/>);""", ".jsx"),
            "/robots.txt": None, "*": "<div id=root></div><script type=module src=/main.js></script>"}, "/guide"


def vue_site():
    return {"/main.js": bundle("""
        import {createApp, h, ref, watchEffect, Transition} from 'vue';
        import {createRouter, createWebHashHistory, RouterLink, RouterView, useRoute} from 'vue-router';
        const Note = {setup() { const text = ref(''), route = useRoute();
            watchEffect(async () => text.value = await (await fetch(`/${route.params.name || 'README'}.md`)).text());
            return () => h('main', [h(Transition, () => h('h1', text.value.slice(2).split('\\n')[0])),
                h(RouterLink, {to: '/guide'}, () => 'Guide')]); }};
        createApp(RouterView).use(createRouter({history: createWebHashHistory(),
            routes: [{path: '/:name?', component: Note}]})).mount('#app');""", ".js"),
            "/": "<div id=app></div><script type=module src=/main.js></script>"}, "/#/guide"


def docsify_site():
    return {"/d.js": code((MODULES / "docsify/dist/docsify.min.js").read_bytes()),
            "/": "<div id=app></div><script>$docsify = {subMaxLevel: 2}</script>"
                 "<script src=/d.js></script>"}, "/#/guide"


@needs_node_tools
@pytest.mark.parametrize("make", [react_site, vue_site, docsify_site])
def test_a_framework_gives_what_a_browser_shows_and_replays(tiptoe, web, browser, make):
    web.pages, guide = make()
    web.pages |= {"/README.md": data("# About home\n\n[Guide](guide.md)"), "/guide.md": data("# About guide\n## Part"),
                  "/ask": lambda _: data(f"About {json.loads(web.hits[-1].body)['name']}")}
    tiptoe("crawl", *LOCAL, web.url(host="127.0.0.1"), *AUTO)
    rows = export_by_path(tiptoe, "text,links", "--match", f"^[^.]*.0.0.1:[0-9]+(/|{guide})$")
    assert sorted(texts(tiptoe)) == ["/", guide]
    for path, row in rows.items():
        browser.get("about:blank")
        browser.get(row["url"])
        wait_for(lambda: "About" in browser.execute_script("return document.body.innerText"))
        assert set(row["text"].split()) == set(browser.execute_script("return document.body.innerText").split())
        assert {link["url"] for link in row["links"]} == set(browser.execute_script(
            "return [...document.links].map(a => a.href.replace(/#\\/$/, ''))"))
    tiptoe("export", "--output", "site.wacz")
    web.pages = {}
    replay(browser, rows[guide]["url"], "e.tagName == 'H1' && e.textContent == 'About guide'", "2.5.3")
