#include "notify/mail.h"

#include "base/charset.h"
#include "url/host.h"

#define WORD_BYTES 42 /* Of one encoded word of a header, which may have 75 characters. */
#define BASE64_LINE_BYTES 57

/* As encoded words (RFC 2047), so that nothing in it can end the header or be decoded as something else. */
static void add_words(buf *out, span text)
{
    for (bool first = true; text.len; first = false) {
        span part = whole_characters(text, WORD_BYTES);
        buf_add_text(out, first ? " =?UTF-8?B?" : "\r\n =?UTF-8?B?");
        buf_add_base64(out, part);
        buf_add_text(out, "?=");
        text = span_after(text, MAX(part.len, 1));
    }
}

typedef struct {
    span name, address;
} mailbox;

/* A comma parts two of them only after an address, so `Doe, Ann <ann@example.com>` is one. */
static bool next_mailbox(span *list, mailbox *out)
{
    size_t end = 0;
    for (bool is_quoted = false, has_address = false;
         end < list->len && (list->ptr[end] != ',' || is_quoted || !has_address); end++) {
        is_quoted ^= list->ptr[end] == '"';
        has_address |= !is_quoted && (list->ptr[end] == '@' || list->ptr[end] == '>');
    }
    span whole = span_trim(span_first(*list, end)), inside = span_after_last(whole, '<');
    *list = span_after(*list, end + 1);
    out->name = span_trim(span_first(whole, whole.len - MIN(whole.len, inside.len + 1)));
    if (out->name.len > 1 && span_begins(out->name, "\"") && span_ends(out->name, "\""))
        out->name = span_first(span_after(out->name, 1), out->name.len - 2);
    out->address = span_trim(span_cut(&inside, '>'));
    return whole.len;
}

static void add_mailbox(buf *out, const mailbox *box)
{
    if (!span_is_ascii(box->name) || span_has(box->name, '"') || span_has(box->name, '\\'))
        add_words(out, box->name);
    else if (box->name.len)
        buf_printf(out, " \"%.*s\"", SPAN_ARG(box->name));
    buf_printf(out, " <%.*s>", SPAN_ARG(box->address));
}

static void address_mail(mail *m, CURL *easy, const channel_config *channel)
{
    const char *list;
    mailbox box;
    buf address = {0};
    next_mailbox((span[]){span_of(channel->from)}, &box);
    buf_add_text(&m->text, "From:");
    add_mailbox(&m->text, &box);
    buf_set(&address, box.address);
    curl_easy_setopt(easy, CURLOPT_MAIL_FROM, buf_text(&address));
    EACH_TEXT (channel->to, list) {
        for (span rest = span_of(list); next_mailbox(&rest, &box);) {
            buf_add_text(&m->text, m->recipients ? ",\r\n" : "\r\nTo:");
            add_mailbox(&m->text, &box);
            buf_set(&address, box.address);
            m->recipients = mem_checked(curl_slist_append(m->recipients, buf_text(&address)));
        }
    }
    curl_easy_setopt(easy, CURLOPT_MAIL_RCPT, m->recipients);
    buf_free(&address);
}

static void write_mail(const json_t *digest, buf *mail_text)
{
    buf_printf(mail_text, "\r\nDate: %s\r\nMessage-ID: <%s@tiptoe.invalid>\r\nSubject: [tiptoe]",
               format_utc(clock_wall(), "%a, %d %b %Y %H:%M:%S +0000").text, json_get_text(digest, "id"));
    add_words(mail_text, json_span(json_object_get(digest, "subject")));
    buf_add_text(mail_text, "\r\nAuto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\nContent-Type: "
                            "text/plain; charset=UTF-8\r\n"
                            "Content-Transfer-Encoding: base64\r\n\r\n");
    buf text = {0};
    size_t i;
    json_t *alert;
    json_array_foreach (json_object_get(digest, "alerts"), i, alert)
        buf_printf(&text, "%s  [%s]\r\n", json_get_text(alert, "message"), json_get_text(alert, "id"));
    for (span rest = buf_span(&text); rest.len; rest = span_after(rest, BASE64_LINE_BYTES)) {
        buf_add_base64(mail_text, span_first(rest, BASE64_LINE_BYTES));
        buf_add_text(mail_text, "\r\n");
    }
    buf_free(&text);
}

static size_t give_mail(char *to, size_t size, size_t count, void *context)
{
    mail *m = context;
    span part = span_first(m->unsent, size * count);
    memcpy(to, part.ptr, part.len);
    m->unsent = span_after(m->unsent, part.len);
    return m->is_deferred ? CURL_READFUNC_ABORT : part.len;
}

/* libcurl tells only in its trace which recipients it has passed over. */
/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl fixes the types. */
static int follow_dialogue(CURL *easy, curl_infotype kind, char *bytes, size_t len, void *context)
{
    (void)easy;
    mail *m = context;
    span line = span_trim((span){bytes, len});
    if (kind == CURLINFO_HEADER_OUT)
        buf_set(&m->asked, span_begins(line, "RCPT TO:") ? span_after(line, strlen("RCPT TO:")) : SPAN(""));
    if (kind != CURLINFO_HEADER_IN || !m->asked.len)
        return 0;
    m->is_deferred |= m->waits_for_all && span_begins(line, "4");
    if (!m->is_deferred && !span_begins(line, "2"))
        error_set(&m->refused, "%s%sthe server refused %s with %.3s", m->refused.text,
                  m->refused.text[0] ? "; " : "", buf_text(&m->asked), line.ptr);
    m->asked.len = 0;
    return 0;
}

/* A password crosses a network only under TLS. */
static long need_for_tls(const channel_config *channel)
{
    span rest = span_after(span_of(channel->url), span_search(span_of(channel->url), "://") + 3),
         place = span_cut(&rest, '/');
    bool has_password = channel->user || span_has(place, '@');
    place = span_after_last(place, '@');
    span name = span_cut(&place, ':');
    bool is_local = host_is_localhost(name) || (span_begins(name, "127.") && host_is_address(name));
    return channel->ca_file || (has_password && !is_local) ? CURLUSESSL_ALL
           : is_local                                      ? CURLUSESSL_NONE
                                                           : CURLUSESSL_TRY;
}

void mail_prepare(mail *m, CURL *easy, const channel_config *channel, const json_t *digest)
{
    address_mail(m, easy, channel);
    write_mail(digest, &m->text);
    m->unsent = buf_span(&m->text);
    curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_mail);
    curl_easy_setopt(easy, CURLOPT_READDATA, m);
    curl_easy_setopt(easy, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
    curl_easy_setopt(easy, CURLOPT_DEBUGFUNCTION, follow_dialogue);
    curl_easy_setopt(easy, CURLOPT_DEBUGDATA, m);
    curl_easy_setopt(easy, CURLOPT_VERBOSE, 1L);
    curl_easy_setopt(easy, CURLOPT_USE_SSL, need_for_tls(channel));
}

void mail_free(mail *m)
{
    curl_slist_free_all(m->recipients);
    buf_free(&m->text);
    buf_free(&m->asked);
}
