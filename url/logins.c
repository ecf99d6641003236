#include "url/logins.h"

#include "base/buf.h"

#define LONGEST_WORD 40
#define NO_BREAK_SPACE "\xc2\xa0"

/* Letters alone, so that log-out, log_out and LogOut are one. */
static const char SIGN_OUT_WORDS[] =
    "logout logoff signout signoff logmeout endsession destroysession abmelden abmeldung ausloggen "
    "deconnexion "
    "déconnexion sedeconnecter sedéconnecter cerrarsesion cerrarsesión desconectar terminarsessao "
    "disconnetti "
    "uitloggen afmelden loggaut loggut logud wyloguj wylogujsie wylogujsię odhlasit odhlásit kijelentkezes "
    "cikis çıkış Çıkış Выйти Выход выйти выход ログアウト 退出 退出登录 注销 登出 로그아웃";
/* In a URL these are as likely a subject. */
static const char SIGN_OUT_LABELS[] = "sair salir esci";
static const char SIGN_IN_WORDS[] = "login logon signin signon sso authorize authenticate anmelden einloggen "
                                    "connexion iniciarsesion inloggen";
/* Of a request to a service that signs users in for others. */
static const char PROVIDER_WORDS[] = "openidconnect redirecturi samlrequest";
static const char PASSWORD_WORDS[] = "register signup password lostpassword resendpwd anmeldung";
/* As in doLogout, Special:UserLogout and logout_page. */
static const char PREFIXES[] = "do user users member customer account admin auth session cas saml sso oauth "
                               "oidc wp my jspringsecurity jacegi";
static const char SUFFIXES[] = "page form user action handler servlet now 2";
/* What follows these is a subject that a page is about. */
static const char TOPIC_FOLDERS[] = "tag tags tagged category topic topics search docs help questions blog";
static const char SEARCH_NAMES[] = "q s query search tag term keyword keywords";

static bool is_word(span text, const char *words)
{
    char letters[LONGEST_WORD];
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (count == LONGEST_WORD)
            return false;
        if (span_starts(span_after(text, i), SPAN(NO_BREAK_SPACE)))
            i++;
        else if (is_alnum(text.ptr[i]) || (text.ptr[i] & 0x80))
            letters[count++] = text.ptr[i];
    }
    span word = {letters, count};
    for (size_t end = 1; end < count; end++)
        word.len = span_among(span_after((span){letters, count}, end), SUFFIXES) ? end : word.len;
    for (size_t cut = 0; cut < word.len; cut++)
        if ((!cut || span_among(span_first(word, cut), PREFIXES)) && span_among(span_after(word, cut), words))
            return true;
    return false;
}

static bool path_has_word(span path, const char *words)
{
    for (span parent = SPAN(""); path.len;) {
        span segment = span_cut(&path, '/'), name = span_after_last(span_cut(&segment, ';'), ':');
        if ((is_word(name, words) || is_word(span_first(name, span_index(name, '.')), words)) &&
            !span_among(parent, TOPIC_FOLDERS))
            return true;
        parent = name;
    }
    return false;
}

static bool has_word(span target, const char *words)
{
    buf text = {0};
    span query = span_cut(&target, '#');
    buf_add_percent_decoded(&text, span_cut(&query, '?'));
    bool has = path_has_word(buf_span(&text), words);
    while (!has && query.len) {
        span value = span_cut(&query, '&'), name = span_cut(&value, '=');
        text.len = 0;
        buf_add_percent_decoded(&text, value);
        /* A value may be a route, as in r=site/logout. One that begins as a URL does is where to go
         * afterwards. */
        bool is_route = (!span_among(name, SEARCH_NAMES) || span_has(buf_span(&text), '/')) &&
                        !span_begins(buf_span(&text), "http") && !span_begins(buf_span(&text), "/") &&
                        !span_begins(name, "return");
        has = is_word(name, words) || (is_route && path_has_word(buf_span(&text), words));
    }
    buf_free(&text);
    return has;
}

bool url_signs_out(span target)
{
    return has_word(target, SIGN_OUT_WORDS) || span_search(target, "session/destroy") < target.len ||
           span_search(target, "sessions/destroy") < target.len;
}

bool url_signs_in(span target)
{
    return has_word(target, SIGN_IN_WORDS) || has_word(target, PROVIDER_WORDS) ||
           span_ends(target, "session/new") || span_ends(target, "sessions/new") ||
           span_search(target, "/oauth2/start") < target.len;
}

bool url_asks_for_password(span target)
{
    return url_signs_in(target) || has_word(target, PASSWORD_WORDS);
}

/* The user's name may follow, or the site's. */
bool label_signs_out(span text)
{
    span rest = span_trim(text), first = span_word(&rest), second = span_word(&rest),
         third = span_word(&rest);
    if (span_is(third, "of"))
        span_word(&rest);
    return span_among(span_trim(text), SIGN_OUT_LABELS) || is_word(span_cut(&text, '('), SIGN_OUT_WORDS) ||
           (!span_trim(rest).len &&
            is_word(third.len ? span_between(first.ptr, span_end(second)) : first, "logout signout"));
}

bool label_signs_in(span text)
{
    return is_word(text, SIGN_IN_WORDS);
}
