/* base/json.h: jansson, for bytes that came from anywhere. */
#pragma once

#include "base/buf.h"
#include "base/clock.h"

#include <jansson.h>

/* Makes jansson allocate as base/mem.h does. Call it before any thread starts. */
void json_setup(void);

/* Bytes that are not UTF-8 become U+FFFD. */
json_t *json_text(span bytes);
json_t *json_text_or_null(span bytes);
json_t *json_time_or_null(usec wall);
json_t *json_seconds(usec duration);

/* Sets a member, and takes the value. */
void json_put(json_t *object, const char *name, json_t *value);
void json_put_text(json_t *object, const char *name, const char *text);
void json_put_int(json_t *object, const char *name, int64_t number);

/* The member that is an object, made if there is none. */
json_t *json_child(json_t *object, const char *name);

span json_span(const json_t *string);                              /* Empty for anything but a string. */
const char *json_get_text(const json_t *object, const char *name); /* "" if it is not there. */
long long json_get_int(const json_t *object, const char *name);
double json_get_real(const json_t *object, const char *name);

void json_write(const json_t *value, buf *out);       /* On one line, with no newline. */
void json_write_ascii(const json_t *value, buf *out); /* The same, and safe for a terminal. */
/* A message between processes: the value behind its length, and then the bytes. */
void json_write_with_bytes(const json_t *value, span bytes, buf *out);
json_t *json_read(span text); /* NULL if it is not JSON. */
