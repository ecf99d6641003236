#include "fetch/request_headers.h"

#include "base/headers.h"
#include "url/host.h"

/* Takes out of *lines those that have the header's name. */
static void drop_namesakes(buf *lines, span header)
{
    char name[128];
    buf kept = {0};
    span_store(span_cut(&header, ':'), name, sizeof name);
    for (span rest = buf_span(lines), other, value; headers_next(&rest, &other, &value);)
        if (!span_is(other, name))
            buf_printf(&kept, "%.*s: %.*s\r\n", SPAN_ARG(other), SPAN_ARG(value));
    buf_swap(lines, &kept);
    buf_free(&kept);
}

static void make_way_for(buf *lines, const json_t *headers)
{
    const char *header;
    EACH_TEXT (headers, header)
        drop_namesakes(lines, span_of(header));
}

static void replace_with(buf *lines, const json_t *headers)
{
    const char *header;
    make_way_for(lines, headers);
    EACH_TEXT (headers, header)
        buf_printf(lines, "%s\r\n", header);
}

/* A page's script may send what it has learnt under the user's login. */
static void hide_secrets(buf *lines)
{
    buf kept = {0};
    for (span rest = buf_span(lines), name, value; headers_next(&rest, &name, &value);)
        if (span_search(name, "auth") == name.len && !span_ends(name, "token") && !span_ends(name, "key"))
            buf_printf(&kept, "%.*s: %.*s\r\n", SPAN_ARG(name), SPAN_ARG(value));
    buf_swap(lines, &kept);
    buf_free(&kept);
}

/* Moves the value of a Cookie to *cookies. */
static void log_in(const login *l, CURL *easy, buf *lines, buf *cookies)
{
    if (l->bearer || l->user)
        drop_namesakes(lines, SPAN("authorization"));
    if (l->bearer)
        buf_printf(lines, "Authorization: Bearer %s\r\n", l->bearer);
    replace_with(lines, l->headers);
    cookies->len = 0;
    for (span rest = buf_span(lines), value; headers_find(&rest, "cookie", &value);)
        buf_printf(cookies, "%s%.*s", cookies->len ? "; " : "", SPAN_ARG(value));
    if (cookies->len)
        drop_namesakes(lines, SPAN("cookie"));
    curl_easy_setopt(easy, CURLOPT_USERPWD, l->user);
}

static struct curl_slist *list_of(span lines)
{
    struct curl_slist *list = NULL;
    while (lines.len) {
        char *line = span_copy(span_line(&lines));
        list = mem_checked(curl_slist_append(list, line));
        free(line);
    }
    return list;
}

void request_headers_set(request_headers *h, CURL *easy, const fetch_config *config,
                         const fetch_request *request)
{
    const settings *all = config->settings;
    const signer *signs = access_signer(config->access);
    host_settings own =
        all->hosts ? settings_for_host(all, host_site(request->url.host)) : (host_settings){0};
    login secrets = request->may_log_in ? own.login : (login){0};
    bool is_usual = !login_is_set(&secrets) && !request->headers.len && !request->range.len && !signs;
    if (is_usual && h->is_usual)
        return;
    h->is_usual = is_usual;
    h->has_login = login_is_set(&secrets);
    h->shown.len = 0;
    buf_printf(&h->shown, "User-Agent: %s\r\n%sAccept-Encoding: gzip, br, zstd, deflate\r\n%.*s", all->agent,
               headers_get(request->headers, "accept").len ? "" : "Accept: */*\r\n",
               SPAN_ARG(request->headers));
    replace_with(&h->shown, all->plain_headers);
    replace_with(&h->shown, own.plain_headers);
    make_way_for(&h->shown, secrets.headers);

    buf lines = {0};
    buf_add(&lines, buf_span(&h->shown));
    buf_add(&lines, request->range);
    hide_secrets(&h->shown);
    if (request->is_post) /* libcurl would wait for leave to send, and call any body a form. */
        buf_printf(&lines, "Expect:\r\n%s",
                   headers_get(request->headers, "content-type").len ? "" : "Content-Type:\r\n");
    if (signs)
        signer_add_headers(signs, &request->url, clock_wall(), &lines);
    log_in(&secrets, easy, &lines, &h->cookies);
    curl_slist_free_all(h->list);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, h->list = list_of(buf_span(&lines)));
    buf_free(&lines);
}

void request_headers_free(request_headers *h)
{
    curl_slist_free_all(h->list);
    buf_free(&h->shown);
    buf_free(&h->cookies);
    *h = (request_headers){0};
}
