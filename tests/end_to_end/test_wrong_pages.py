"""What is not the page is never stored as the page, and an ordinary page is never taken for such."""
import gzip
import pathlib
import urllib.parse

import pytest
from conftest import page, real_pages

STORY = page("Tides", text="The harbour empties twice a day.")
CHALLENGES = {
    "Imperva": (200, {}, '<html><head><META NAME="robots" CONTENT="noindex,nofollow">'
                         '<script src="/_Incapsula_Resource?SWJIYLWA=5074a7"></script><body></body></html>'),
    "DataDome": (403, {}, "<p id=cmsg>Please enable JS</p><script>var dd={'host':'geo.captcha-delivery.com'}</script>"),
    "SiteGround": (202, {}, '<meta http-equiv="refresh" content="0;/.well-known/sgcaptcha/?r=%2F">'),
    "Cloudflare": (503, {}, "<title>Un momento</title><script>window._cf_chl_opt={cvId:'3'}</script>"),
    "Vercel": (429, {"X-Vercel-Mitigated": "challenge"}, ""),
    "Anubis": (307, {"Location": "/.within.website/?redir=/"}, ""),
    "F5": (200, {}, "<title>Request Rejected</title>The requested URL was rejected.<br>Your support ID is: 1234"),
    "LiteSpeed": (200, {}, '<title>Bot Verification</title><form id="lsrecaptcha-form"></form><script>1</script>'),
    "Imunify360": (200, {}, "<title>One moment, please...</title><script>1</script>Your request is being verified"),
    "Fastly": (200, {}, '<title>Client Challenge</title><script src="/_fs-ch-1T1wm/script.js"></script>'),
}


def texts(tiptoe, *options):
    return {urllib.parse.urlsplit(row["url"])._replace(scheme="", netloc="").geturl(): row["text"]
            for row in tiptoe.rows("--fields", "url,text", *options)}


def write_cookies(domain="a.test"):
    pathlib.Path("cookies.txt").write_text(f".{domain}\tTRUE\t/\tFALSE\t0\tsid\tmine\n")
    return "--cookies", "cookies.txt"


@pytest.mark.parametrize("firm", CHALLENGES)
def test_a_challenge_is_a_failure_and_the_good_version_stays(tiptoe, web, firm):
    web.pages = {"/": STORY}
    tiptoe.crawl(web.url())
    web.pages = {"/": CHALLENGES[firm]}
    assert "only its owner can let the crawler in" in tiptoe("recrawl", "--retries", 0).stderr
    assert "harbour" in texts(tiptoe)["/"] and tiptoe.status()["errors"] == {"challenge": 1}
    assert firm in tiptoe("explain", web.url()).stdout


@pytest.mark.parametrize("robots", [None, CHALLENGES["SiteGround"]])
def test_a_site_that_challenges_all_is_parked_with_its_urls(tiptoe, web, robots):
    web.pages = {"/robots.txt": robots, "*": CHALLENGES["SiteGround"]}
    tiptoe.crawl(*[web.url(f"/{n}") for n in range(30)], "--retries", 1, code=1)
    status = tiptoe.status()
    assert status["queued"] == 30 and "challenge" in status["parked"][0]["parked"] and len(web.hits) <= 6


def test_pages_that_mention_a_challenge_or_carry_its_firms_script_are_pages(tiptoe, web):
    web.pages = {"/quote": "<script>1</script><pre>&lt;script>window._cf_chl_opt = {}</pre>",
                 "/shell": '<title>App</title><div id=app></div><script src="/_Incapsula_Resource?SWJ=1"></script>',
                 "/cf": STORY + '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
                 "/csp": '<meta http-equiv=Content-Security-Policy content="captcha-delivery.com"><script></script>',
                 "/hint": STORY + '<link rel=preconnect href="//geo.captcha-delivery.com.test"><script>1</script>',
                 "/long": page("How", text="word " * 900) + '<script>{"post": "window._cf_chl_opt"}</script>'}
    tiptoe.crawl(*map(web.url, web.pages))
    assert set(texts(tiptoe)) == set(web.pages)


def test_no_real_page_is_taken_for_a_challenge_or_for_signing_out(tiptoe, web):
    pages = {f"p{row['id']}.a.test": row for row in real_pages()}
    links = [web.url(urllib.parse.urlsplit(row["url"]).path or "/", host) for host, row in pages.items()]

    def reply(request):
        row = pages.get(request.headers["Host"].split(":")[0])
        return row["html"].encode(errors="replace") if row else page("All", *links)
    web.pages = {"/robots.txt": None, "*": reply}
    tiptoe.crawl(web.url(), "--scope", "domain", "--max-depth", 1, "--allow-trap", "all", "--retries", 0,
                 "--connections", 16, *write_cookies())  # With more, a busy machine's server times out.
    assert tiptoe.status()["errors"] == {}
    assert {row["url"] for row in tiptoe.rows("--all", "--fields", "url")} >= set(links)


@pytest.mark.parametrize("byte_range", ["bytes 0-9/500", "bytes 10-19/20", "bytes 0-9/*", None])
def test_a_part_is_not_the_whole(tiptoe, web, byte_range):
    web.pages = {"/": (206, {"Content-Range": byte_range} if byte_range else {}, "0123456789")}
    tiptoe.crawl(web.url(), "--retries", 0, code=1)
    assert tiptoe.rows("--all", "--fields", "error") == [{"error": "partial"}]


def test_a_part_that_is_called_200_is_not_the_whole(tiptoe, web):
    web.pages = {"/part": (200, {"Content-Range": "bytes 10-19/20"}, "0123456789"),
                 "/whole": (200, {"Content-Range": "bytes 0-9/10"}, "0123456789")}
    tiptoe.crawl(*map(web.url, web.pages), "--retries", 0)
    assert set(texts(tiptoe)) == {"/whole"}


@pytest.mark.parametrize("status", [200, 202, 204])
def test_a_blank_does_not_replace_a_page(tiptoe, web, status):
    web.pages = {"/": STORY}
    tiptoe.crawl(web.url())
    web.pages = {"/": (status, {}, "")}
    tiptoe("recrawl")
    assert "harbour" in texts(tiptoe)["/"] and tiptoe.status()["failed"] == 1


def test_gzip_that_is_not_named_is_undone_in_pages_and_robots_txt(tiptoe, web):
    web.pages = {"/robots.txt": (200, {"Content-Type": "text/plain"}, gzip.compress(b"User-agent: *\nDisallow: /no")),
                 "/": gzip.compress(page("Home", "/twice", "/no", text="home").encode()), "/no": STORY,
                 "/twice": (200, {"Content-Encoding": "gzip"}, gzip.compress(gzip.compress(STORY.encode())))}
    tiptoe.crawl(web.url())
    assert {path: text[:4] for path, text in texts(tiptoe).items()} == {"/": "home", "/twice": "The "}
    tiptoe("verify")


@pytest.mark.parametrize("has_login", [False, True])
@pytest.mark.parametrize("switch, reply", [
    ("/fr/", (200, {"Set-Cookie": "site=fr_FR; Path=/"}, "bonjour")),
    ("/other", (200, {"Set-Cookie": "ui=2; Path=/"}, "bonjour")),
    ("/set?to=fr", (302, {"Set-Cookie": "NEXT_LOCALE=fr; Path=/", "Location": "/3"}, "")),
    ("/switch?id=7", (302, {"Set-Cookie": "store=2; Path=/", "Location": "/elsewhere"}, "")),
])
def test_a_choice_on_one_page_does_not_change_the_others(tiptoe, web, switch, reply, has_login):
    web.pages = {"/robots.txt": None, switch: reply, "*": lambda r: page(r.path, switch, "/1", "/2", "/3")}
    tiptoe.crawl(web.url(), *(write_cookies() if has_login else ()))
    assert {hit.headers["Cookie"] for hit in web.hits} == {"sid=mine" if has_login else None}


@pytest.mark.parametrize("refusal", [(403, {}, "no"), (302, {"Location": "/"}, ""), "Your session has expired."])
def test_a_site_that_needs_its_own_cookie_gets_it(tiptoe, web, refusal):
    paths = [f"/{n}" for n in range(8)]
    web.pages = {"/robots.txt": None, "/": (200, {"Set-Cookie": "pass=8f1c"}, page("Home", *paths)),
                 "*": lambda request: page(request.path) if request.headers["Cookie"] == "pass=8f1c" else refusal}
    tiptoe.crawl(web.url())
    assert set(texts(tiptoe)) == {"/", *paths} and len(web.hits) == 11


def test_a_cookie_that_a_refusal_renews_is_tried_each_time(tiptoe, web):
    paths = [f"/{n}" for n in range(20)]

    def reply(request):
        wanted = f"pass=x{len(web.hits) // 6}"
        if request.headers["Cookie"] == wanted:
            return page(request.path, *paths)
        return 403, {"Set-Cookie": f"pass=x{(len(web.hits) + 1) // 6}; Path=/"}, "again"
    web.pages = {"/robots.txt": None, "*": reply}
    tiptoe.crawl(web.url())
    assert set(texts(tiptoe)) == {"/", *paths}


def test_a_cookie_that_does_not_help_is_neither_kept_nor_tried_for_ever(tiptoe, web):
    web.pages = {"/": (200, {"Set-Cookie": "rows=5; Path=/"}, page("Home", "/late", "/1")),
                 "/late": "Your session has expired.", "/1": STORY}
    tiptoe.crawl(web.url())
    assert (web.hits[-1].path, web.hits[-1].headers["Cookie"]) == ("/1", None)
    web.hits, web.pages = [], {"/robots.txt": None, "/": page("Home", *(f"/{n}" for n in range(8))),
                               "*": lambda _: (403, {"Set-Cookie": f"sid={len(web.hits)}; Domain=a.test; Path=/"}, "")}
    tiptoe.crawl(web.url(), *write_cookies(), "--dir", "other")
    assert len(web.hits) == 2 + 8 + 3


def test_a_cookie_that_a_seed_sets_on_its_way_is_no_choice(tiptoe, web):
    seed, cookie = "/a?id=0", "pass=8f1c"
    web.pages = {"/robots.txt": None, seed: (302, {"Set-Cookie": f"{cookie}; Path=/", "Location": "/start"}, ""),
                 "*": lambda r: page(r.path, "/1", "/2", text="real") if r.headers["Cookie"] == cookie else
                 (302, {"Location": seed}, "")}
    tiptoe.crawl(web.url(seed))
    assert set(texts(tiptoe)) == {"/start", "/1", "/2"}


SIGN_OUTS = ["/logout2.php",
             "/doku.php?id=start&do=logout", "/users/sign_out", "/Account/LogOff",
             "/index.php?title=Special:UserLogout",
             "/wp-login.php?action=logout&_wpnonce=1", "/?r=site%2Flogout", "/abmelden.php", "/?logout=1",
             "/?task=user.logout", "/?q=user/logout", "/logout_page.php", "/j_spring_security_logout"]
HARMLESS = ["/blog/logout-buttons", "/search?q=logout", "/tags/logout", "/catalog/outdoor", "/dialogout", "/salir/"]


def test_links_that_sign_out_are_skipped_only_with_a_login(tiptoe, web):
    web.pages = {"/": page("Home", *SIGN_OUTS, *HARMLESS, "/bye") + '<a href="/bye"><i></i> Sign out ann</a>'
                                                                    '<a href="/icon"><img alt="Log out"></a>',
                 "*": lambda request: page(request.path)}
    tiptoe.crawl(web.url(), "--bearer", "s3cret")
    assert set(texts(tiptoe)) == {"/", *HARMLESS} and tiptoe.status()["skipped"] == {"sign-out": len(SIGN_OUTS) + 2}
    tiptoe.crawl(web.url(), "--dir", "anonymous")
    assert tiptoe.status("--dir", "anonymous")["skipped"] == {}


def test_a_link_that_signs_out_is_known_by_its_text(tiptoe, web):
    labels = ["Log&nbsp;out", "D&eacute;connexion", "<i class=icons>exit_to_app</i> Log out", "Log out of Acme",
              "выйти", "退出", "Sair"]
    web.pages = {"/": "<meta charset=utf-8><a href=/stay>Sign out of all your devices</a> Log out" +
                 "".join(f"<a href=/x{n}>{label}</a>" for n, label in enumerate(labels)), "/stay": STORY}
    tiptoe.crawl(web.url(), "--bearer", "s3cret")
    assert set(texts(tiptoe)) == {"/", "/stay"} and tiptoe.status()["skipped"] == {"sign-out": len(labels)}


def test_a_dialog_for_signing_in_on_every_page_is_no_ended_session(tiptoe, web):
    web.pages = {"/": STORY + "<div class=modal><h1>Log in</h1><form><input type=password></form></div>"}
    tiptoe.crawl(web.url(), "--user", "u:p")
    assert "harbour" in texts(tiptoe)["/"]


@pytest.mark.parametrize("ended, reason", [
    ((302, {"Location": "/"}, ""), "sent-away"), ((302, {"Location": "//b.test/door"}, ""), "sent-away"),
    (page("Sign in") + "<form><input type=password></form>", "signed-out")])
def test_a_recrawl_after_the_session_has_ended_keeps_the_pages(tiptoe, web, ended, reason):
    web.pages = {"/robots.txt": None, "*": lambda request: page(request.path, "/1", "/2", text="members")}
    tiptoe.crawl(web.url(), *write_cookies())
    web.pages = {"/robots.txt": None, "/": STORY, "*": ended}
    assert "login" in tiptoe("recrawl", *write_cookies(), "--retries", 0).stderr
    assert tiptoe.status()["errors"] == {reason: 2}
    assert [texts(tiptoe)[path][:7] for path in ("/1", "/2")] == ["members"] * 2


@pytest.mark.parametrize("ended", [
    (302, {"Location": "/realms/corp/protocol/openid-connect/auth?client_id=wiki"}, ""),
    (302, {"Location": "/oauth2/start?rd=/"}, ""),
    (302, {"Location": "/accounts/login/?next=/"}, ""), (401, {}, ""), (200, {}, "<h1>Permission Denied</h1>"),
    (302, {"Location": "/login_page.php"}, ""), (200, {}, '<meta http-equiv=refresh content="0;url=/login">'),
    (200, {}, page("Wiki", text="menu " * 500) + "<h1>Permission Denied</h1>"), (200, {}, page("Sign in")),
    (200, {}, page("Welcome", text="word " * 500) + "<form><input type=password></form>")])
def test_a_session_that_ends_parks_the_host_and_a_new_one_carries_on(tiptoe, web, ended):
    paths, last = [f"/{n}" for n in range(12)], [5]
    web.pages = {"/robots.txt": None, "*": lambda request: ended if len(web.hits) > last[0] else
                 page(request.path, *paths, text="members") + "<form action=/leave><button>Log out</button></form>"}
    told = tiptoe.crawl(web.url(), *write_cookies()).stderr
    assert "parked" in told and "asks for a login again" in told
    assert len(texts(tiptoe, "--all")) == 4 and tiptoe.status()["queued"] == 9
    last[0] = 1000
    tiptoe.crawl(*write_cookies())
    assert [text[:7] for text in texts(tiptoe).values()] == ["members"] * 13


@pytest.mark.parametrize("denial", [(403, {}, "Access denied"), (403, {"CF-Mitigated": "challenge"}, "")])
def test_a_guarded_folder_does_not_lose_the_site(tiptoe, web, denial):
    guarded, good = [f"/admin/{n}" for n in range(7)], [f"/{n}" for n in range(5)]
    web.pages = {"/robots.txt": None, **dict.fromkeys(guarded, denial),
                 "*": lambda request: page(request.path, *guarded, *good) + '<a href="/logout">Log out</a>'}
    tiptoe.crawl(web.url(), *write_cookies(), "--retries", 0)
    assert set(texts(tiptoe)) == {"/", *good}


@pytest.mark.parametrize("in_header", [False, True])
def test_a_session_that_the_site_renews_goes_on(tiptoe, web, in_header):
    def reply(request):
        if request.headers["Cookie"] != f"langley_session=9x{len(web.hits) - 2}":
            return 401, {}, ""
        return 200, {"Set-Cookie": f"langley_session=9x{len(web.hits) - 1}; Path=/"}, page(request.path, "/1", "/2")
    web.pages = {"/robots.txt": None, "*": reply}
    pathlib.Path("jar").write_text("a.test\tFALSE\t/\tFALSE\t0\tlangley_session\t9x0\n")
    tiptoe.crawl(web.url(), *(("--header", "Cookie: langley_session=9x0") if in_header else ("--cookies", "jar")))
    assert len(texts(tiptoe)) == 3


@pytest.mark.parametrize("gate", [
    lambda path: (200, {"Set-Cookie": "pass=8f1c; Path=/"}, '<meta http-equiv="refresh" content="0">Checking'),
    lambda path: (302, {"Set-Cookie": "locale=8f1c; Path=/", "Location": path}, ""),
    lambda path: (302, {"Set-Cookie": "pass=8f1c; Path=/", "Location": path[7:]} if "check" in path else
                  {"Location": "/check?" + path}, "")])
def test_pages_and_robots_txt_behind_a_check_for_cookies(tiptoe, web, gate):
    def reply(request):
        if "8f1c" not in (request.headers["Cookie"] or "") or "check" in request.path:
            return gate(request.path)
        if "robots" in request.path:
            return "User-agent: *\nDisallow: /no"
        return page(request.path, "/1", "/no", text="real")
    web.pages = {"*": reply}
    tiptoe.crawl(web.url())
    assert {path: text[:4] for path, text in texts(tiptoe).items()} == {"/": "real", "/1": "real"}


def test_a_challenge_in_the_place_of_a_pdf_is_no_unwanted_type(tiptoe, web):
    web.pages = {"/a.pdf": (202, {"x-amzn-waf-action": "challenge"}, "")}
    tiptoe.crawl(web.url("/a.pdf"), "--types", "pdf", "--retries", 0, code=1)
    assert tiptoe.status()["errors"] == {"challenge": 1}


@pytest.mark.parametrize("with_304", [False, True])
@pytest.mark.parametrize("wish", [{"TDM-Reservation": "1"}, {"Content-Signal": "ai-train=no"},
                                  {"X-Robots-Tag": "noai"}])
def test_a_recrawl_sees_a_new_wish_in_the_headers(tiptoe, web, wish, with_304):
    headers = {"ETag": '"1"'}
    web.pages = {
        "/": lambda r: (304, headers, "") if with_304 and r.headers["If-None-Match"] else (200, headers, STORY)}
    tiptoe.crawl(web.url())
    headers.update(wish)
    tiptoe("recrawl")
    assert not texts(tiptoe, "--for", "ai-train") and "harbour" in texts(tiptoe)["/"]


def test_a_recrawl_sees_a_new_wish_in_robots_txt(tiptoe, web):
    web.pages = {"/": page("Home", "/1"), "/1": STORY}
    tiptoe.crawl(web.url())
    web.pages["/robots.txt"] = "User-agent: *\nContent-Signal: ai-train=no\n"
    tiptoe("recrawl")
    assert not texts(tiptoe, "--for", "ai-train") and len(web.hits) == 6
