#include "notify/deliver.h"

#include "base/digest.h"
#include "base/log.h"
#include "notify/template.h"
#include "url/host.h"

#include <curl/curl.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#define TIMEOUT_S 20L
#define SUBJECT_BYTES 150
#define WORD_BYTES 42 /* Of one encoded word of a header, which may have 75 characters. */
#define BASE64_LINE_BYTES 57

json_t *alert_make(const char *id, const char *event, const char *message_template, json_t *facts)
{
    buf message = {0};
    json_put_text(facts, "id", id);
    json_put_text(facts, "event", event);
    json_put(facts, "time", json_time_or_null(clock_wall()));
    /* One line each, so that a page's title cannot pass for another alert. */
    template_fill(message_template, facts, terminal_escape, &message);
    json_put(facts, "message", json_text(buf_span(&message)));
    buf_free(&message);
    return facts;
}

static span whole_characters(span text, size_t most)
{
    while (most && most < text.len && (text.ptr[most] & 0xc0) == 0x80)
        most--;
    return span_first(text, most);
}

static json_t *make_digest(const channel_config *channel, const json_t *alerts)
{
    size_t i, count = json_array_size(alerts);
    json_t *alert;
    buf message = {0}, subject = {0};
    escaper *escape = channel->escape ? escape_markup : buf_add;
    json_array_foreach (alerts, i, alert) {
        buf_add_text(&message, i ? "\n" : "");
        escape(&message, json_span(json_object_get(alert, "message")));
    }
    escape(&subject,
           whole_characters(json_span(json_object_get(json_array_get(alerts, 0), "message")), SUBJECT_BYTES));
    if (count > 1)
        buf_printf(&subject, " (and %zu more)", count - 1);
    json_t *digest = json_pack("{so sI so so sO}", "id",
                               json_sprintf("%s+%zu", json_get_text(json_array_get(alerts, 0), "id"), count),
                               "count", (json_int_t)count, "subject", json_text(buf_span(&subject)),
                               "message", json_text(buf_span(&message)), "alerts", alerts);
    buf_free(&message);
    buf_free(&subject);
    return digest;
}

static struct curl_slist *add_header(struct curl_slist *list, buf *line)
{
    list = mem_checked(curl_slist_append(list, buf_text(line)));
    line->len = 0;
    return list;
}

static struct curl_slist *prepare_webhook(CURL *easy, const channel_config *channel, const json_t *digest,
                                          buf *body)
{
    span type = span_of(channel->content_type);
    escaper *escape = span_search(type, "json") < type.len         ? escape_json
                      : span_search(type, "urlencoded") < type.len ? escape_form
                      : span_search(type, "xml") < type.len || span_search(type, "html") < type.len
                          ? escape_markup
                          : buf_add;
    template_fill(channel->body, digest, escape, body);
    buf line = {0};
    struct curl_slist *headers = mem_checked(curl_slist_append(NULL, "Expect:"));
    buf_printf(&line, "Content-Type: %s", channel->content_type);
    headers = add_header(headers, &line);
    buf_printf(&line, "X-Tiptoe-Id: %s", json_get_text(digest, "id"));
    headers = add_header(headers, &line);
    if (channel->secret) {
        unsigned char mac[EVP_MAX_MD_SIZE];
        unsigned len = 0;
        HMAC(EVP_sha256(), channel->secret, (int)strlen(channel->secret),
             (const unsigned char *)buf_text(body), body->len, mac, &len);
        buf_add_text(&line, "X-Tiptoe-Signature: sha256=");
        buf_add_hex(&line, (span){(const char *)mac, len});
        headers = add_header(headers, &line);
    }
    const char *extra;
    EACH_TEXT (channel->headers, extra)
        headers = mem_checked(curl_slist_append(headers, extra));
    buf_free(&line);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->len);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, buf_text(body));
    return headers;
}

/* Always as encoded words (RFC 2047), so that nothing in it can end the header or be decoded as something
 * else. */
static void add_subject(buf *mail, span subject)
{
    buf_add_text(mail, "Subject: [tiptoe]");
    for (bool first = true; subject.len; first = false) {
        span part = whole_characters(subject, WORD_BYTES);
        buf_add_text(mail, first ? " =?UTF-8?B?" : "\r\n =?UTF-8?B?");
        buf_add_base64(mail, part);
        buf_add_text(mail, "?=");
        subject = span_after(subject, MAX(part.len, 1));
    }
    buf_add_text(mail, "\r\n");
}

static void write_mail(const channel_config *channel, const json_t *digest, buf *mail)
{
    const char *to;
    buf_printf(mail,
               "Date: %s\r\nFrom: %s\r\nTo: ", format_utc(clock_wall(), "%a, %d %b %Y %H:%M:%S +0000").text,
               channel->from);
    EACH_TEXT (channel->to, to)
        buf_printf(mail, "%s%s", to_at ? ", " : "", to);
    buf_printf(mail, "\r\nMessage-ID: <%s@tiptoe.invalid>\r\n", json_get_text(digest, "id"));
    add_subject(mail, json_span(json_object_get(digest, "subject")));
    buf_add_text(
        mail,
        "Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\nContent-Type: text/plain; charset=UTF-8\r\n"
        "Content-Transfer-Encoding: base64\r\n\r\n");
    buf text = {0};
    size_t i;
    json_t *alert;
    json_array_foreach (json_object_get(digest, "alerts"), i, alert)
        buf_printf(&text, "%s  [%s]\r\n", json_get_text(alert, "message"), json_get_text(alert, "id"));
    for (span rest = buf_span(&text); rest.len; rest = span_after(rest, BASE64_LINE_BYTES)) {
        buf_add_base64(mail, span_first(rest, BASE64_LINE_BYTES));
        buf_add_text(mail, "\r\n");
    }
    buf_free(&text);
}

static size_t give_mail(char *to, size_t size, size_t count, void *context)
{
    span *rest = context, part = span_first(*rest, size * count);
    memcpy(to, part.ptr, part.len);
    *rest = span_after(*rest, part.len);
    return part.len;
}

/* "Ann <ann@example.com>" gives what is within the brackets. */
static char *bare_address(span text)
{
    span inside = span_after_last(span_trim(text), '<');
    return span_copy(span_cut(&inside, '>'));
}

static struct curl_slist *prepare_mail(CURL *easy, const channel_config *channel, span *mail)
{
    struct curl_slist *recipients = NULL;
    const char *list;
    EACH_TEXT (channel->to, list) {
        for (span rest = span_of(list); rest.len;) {
            char *address = bare_address(span_cut(&rest, ','));
            recipients = mem_checked(curl_slist_append(recipients, address));
            free(address);
        }
    }
    char *from = bare_address(span_of(channel->from));
    curl_easy_setopt(easy, CURLOPT_MAIL_FROM, from);
    free(from);
    curl_easy_setopt(easy, CURLOPT_MAIL_RCPT, recipients);
    curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_mail);
    curl_easy_setopt(easy, CURLOPT_READDATA, mail);
    /* A password crosses a network only under TLS. */
    span rest = span_after(span_of(channel->url), span_search(span_of(channel->url), "://") + 3),
         place = span_cut(&rest, '/');
    bool has_password = channel->user || span_has(place, '@');
    place = span_after_last(place, '@');
    span name = span_cut(&place, ':');
    bool is_local = host_is_localhost(name) || (span_begins(name, "127.") && host_is_address(name));
    curl_easy_setopt(easy, CURLOPT_USE_SSL,
                     (long)(is_local       ? CURLUSESSL_NONE
                            : has_password ? CURLUSESSL_ALL
                                           : CURLUSESSL_TRY));
    return recipients;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl fixes the types. */
static size_t discard(char *bytes, size_t size, size_t count, void *context)
{
    (void)bytes, (void)context;
    return size * count;
}

static int on_progress(void *cancel, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    return cancel && *(const atomic_bool *)cancel;
}

bool deliver(const channel_config *channel, const json_t *alerts, const atomic_bool *cancel, error *err)
{
    CURL *easy = mem_checked(curl_easy_init());
    json_t *digest = make_digest(channel, alerts);
    buf body = {0};
    bool is_mail = channel_is_mail(channel);
    if (is_mail)
        write_mail(channel, digest, &body);
    span mail = buf_span(&body);
    struct curl_slist *list =
        is_mail ? prepare_mail(easy, channel, &mail) : prepare_webhook(easy, channel, digest, &body);
    curl_easy_setopt(easy, CURLOPT_URL, channel->url);
    curl_easy_setopt(easy, CURLOPT_USERPWD, channel->user);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "tiptoe/" TIPTOE_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, cancel);
    CURLcode result = curl_easy_perform(easy);
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(easy);
    curl_slist_free_all(list);
    json_decref(digest);
    buf_free(&body);
    if (status >= 300)
        return FAIL(err, "the server answered %ld", status);
    return result == CURLE_OK || FAIL(err, "%s", curl_easy_strerror(result));
}
