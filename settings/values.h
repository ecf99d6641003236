/* settings/values.h: settings as the user gave them, before they are read: merging, storing, comparing. */
#pragma once

#include "settings/settings.h"

/* A new object: the stored values, with those that are given anew in their place. */
json_t *settings_merge(const json_t *stored, const json_t *given);
/* A new object: the values less those with any of the tags. A secret leaves a note that there was one. */
json_t *settings_without(const json_t *values, unsigned tags);
json_t *settings_to_store(const json_t *values);
json_t *settings_to_share(const json_t *values); /* With the other nodes of a cluster. */
/* A new object that, merged into the values, takes away all but their blocks and their hosts' sections. */
json_t *settings_unsetting(const json_t *values);
/* Whether a setting with the tag differs between two sets of values. */
bool settings_differ(const json_t *a, const json_t *b, unsigned tag);

/* Whether one differs, for the crawl or in any host's section. */
bool settings_differ_in(const json_t *a, const json_t *b, const char *name);
/* Whether one differs that a running crawl cannot simply take. */
bool settings_differ_for_workers(const json_t *a, const json_t *b);

/* The values of a host, made if there are none. */
json_t *settings_section(json_t *values, const char *host_pattern);

/* Sets the headers that only say what is wanted, such as Accept-Language, apart from the credentials. */
void settings_part_headers(json_t *given);
/* Fails if the values tell of credentials that they do not hold. */
bool settings_check_credentials(const json_t *values, error *err);
/* Moves the credentials that stand outside any section into those of the sites, an object's keys.
 * With no sites, they go to the hosts that had them so before. Then fails if the stored values
 * tell of credentials that are now missing. */
bool settings_place_credentials(json_t *given, const json_t *stored, const json_t *sites, error *err);
