/* settings/settings.h: checks a crawl's settings, and answers what they say of a host or a URL. */
#pragma once

#include "settings/table.h"

/* Checks the values and fills in the defaults. Keeps its own copy of `given`. NULL on a wrong value. */
settings *settings_new(const json_t *given, error *err);
void settings_free(settings *s); /* Accepts NULL. */

host_settings settings_for_host(const settings *s, span site);
/* The host or the pattern that blocks a URL, or NULL. */
const char *settings_block_of(const settings *s, span site, span url_text);

static inline bool login_is_set(const login *l)
{
    return json_array_size(l->headers) || l->user || l->bearer;
}

/* The name of a folder's site, by its number from 1. No real one ends so. */
#define FOLDER_SITE "folder-%zu.invalid"
const char *folder_of_site(const json_t *folders, span site); /* NULL if it is none's. */

bool settings_keep_type(const settings *s, span media_type);
/* The addresses that --resolve gives the name. */
bool settings_resolve(const settings *s, span name, address_list *out);
