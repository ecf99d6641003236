/* notify/mail.h: a digest as a mail, and libcurl's settings for sending it. */
#pragma once

#include "notify/rules.h"

#include <curl/curl.h>

typedef struct {
    bool waits_for_all;
    buf text;
    span unsent;
    struct curl_slist *recipients;
    buf asked;        /* The recipient that the server has yet to answer for. */
    error refused;    /* Those that it has refused, or empty. */
    bool is_deferred; /* It cannot take one of them now. */
} mail;

/* The mail must stay where it is until the transfer has ended. */
void mail_prepare(mail *m, CURL *easy, const channel_config *channel, const json_t *digest);
void mail_free(mail *m);
