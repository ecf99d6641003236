#include "base/json.h"

#include "base/charset.h"
#include "base/wire.h"

static void *allocate(size_t size)
{
    return mem_resize(NULL, size);
}

void json_setup(void)
{
    json_set_alloc_funcs(allocate, free);
    json_object_seed(0);
}

json_t *json_text(span bytes)
{
    if (is_utf8(bytes))
        return json_stringn_nocheck(bytes.len ? bytes.ptr : "", bytes.len);
    buf valid = {0};
    charset_decode(CHARSET_UTF8, bytes, &valid);
    json_t *string = json_stringn_nocheck(valid.ptr, valid.len);
    buf_free(&valid);
    return string;
}

json_t *json_text_or_null(span bytes)
{
    return bytes.len ? json_text(bytes) : json_null();
}

json_t *json_time_or_null(usec wall)
{
    return wall > 0 && wall < NEVER / 4 ? json_string(format_rfc3339(wall).text) : json_null();
}

json_t *json_seconds(usec duration)
{
    return json_real((double)duration / (double)SECOND);
}

void json_put(json_t *object, const char *name, json_t *value)
{
    json_object_set_new(object, name, value);
}

void json_put_text(json_t *object, const char *name, const char *text)
{
    json_put(object, name, json_text(span_of(text)));
}

void json_put_int(json_t *object, const char *name, int64_t number)
{
    json_put(object, name, json_integer(number));
}

json_t *json_child(json_t *object, const char *name)
{
    if (!json_is_object(json_object_get(object, name)))
        json_put(object, name, json_object());
    return json_object_get(object, name);
}

span json_span(const json_t *string)
{
    return json_is_string(string) ? (span){json_string_value(string), json_string_length(string)} : SPAN("");
}

const char *json_get_text(const json_t *object, const char *name)
{
    return json_span(json_object_get(object, name)).ptr;
}

long long json_get_int(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

double json_get_real(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static int append(const char *bytes, size_t len, void *out)
{
    buf_add(out, (span){bytes, len});
    return 0;
}

void json_write(const json_t *value, buf *out)
{
    json_dump_callback(value, append, out, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

void json_write_ascii(const json_t *value, buf *out)
{
    buf text = {0};
    json_dump_callback(value, append, &text,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) | JSON_ENSURE_ASCII);
    BUF_EACH (text, const char, c)
        buf_add(out, *c == 0x7f ? SPAN("\\u007F") : (span){c, 1});
    buf_free(&text);
}

void json_write_with_bytes(const json_t *value, span bytes, buf *out)
{
    buf text = {0};
    json_write(value, &text);
    wire_put_span(out, buf_span(&text));
    buf_add(out, bytes);
    buf_free(&text);
}

json_t *json_read(span text)
{
    return text.len ? json_loadb(text.ptr, text.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
}
