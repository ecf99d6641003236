#include "notify/deliver.h"

#include "base/charset.h"
#include "base/digest.h"
#include "base/log.h"
#include "notify/mail.h"
#include "notify/template.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#define TIMEOUT_S 20L
#define SUBJECT_BYTES 150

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

static CURLcode perform(CURL *easy, const channel_config *channel, const atomic_bool *cancel)
{
    curl_easy_setopt(easy, CURLOPT_URL, channel->url);
    curl_easy_setopt(easy, CURLOPT_USERPWD, channel->user);
    if (channel->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, channel->ca_file);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "tiptoe/" TIPTOE_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, cancel);
    return curl_easy_perform(easy);
}

static delivery judge(const mail *m, CURLcode result, long status, error *err)
{
    char code[24];
    snprintf(code, sizeof code, "%ld", status);
    if (m && m->is_deferred) {
        error_set(err, "the server cannot take a recipient now");
        return DEFERRED;
    }
    if (m && m->refused.text[0] && (!result || status >= 500)) {
        *err = m->refused;
        return !result ? DELIVERED_IN_PART : m->unsent.len ? REFUSED_WHATEVER_IT_HOLDS : REFUSED;
    }
    if (result == CURLE_OK && status < 300)
        return DELIVERED;
    /* Those of a mail server below 400 are steps of its dialogue. */
    bool is_answer = status >= (m ? 400 : 300);
    error_set(err, "%s%s", is_answer ? "the server answered " : "",
              is_answer ? code : curl_easy_strerror(result));
    if (status / 100 != (m ? 5 : 4) || span_among(span_of(code), "408 425 429"))
        return DEFERRED;
    return span_among(span_of(code), "401 404 405 410 530 534 535") ? REFUSED_WHATEVER_IT_HOLDS : REFUSED;
}

delivery deliver(const channel_config *channel, const json_t *alerts, bool waits_for_all,
                 const atomic_bool *cancel, error *err)
{
    CURL *easy = mem_checked(curl_easy_init());
    json_t *digest = make_digest(channel, alerts);
    buf body = {0};
    mail m = {.waits_for_all = waits_for_all};
    bool is_mail = channel_is_mail(channel);
    if (is_mail)
        mail_prepare(&m, easy, channel, digest);
    struct curl_slist *headers = is_mail ? NULL : prepare_webhook(easy, channel, digest, &body);
    CURLcode result = perform(easy, channel, cancel);
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    delivery outcome = judge(is_mail ? &m : NULL, result, status, err);
    curl_easy_cleanup(easy);
    curl_slist_free_all(headers);
    mail_free(&m);
    json_decref(digest);
    buf_free(&body);
    return outcome;
}
