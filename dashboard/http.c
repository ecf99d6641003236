#include "dashboard/http.h"

const char *request_header(const request *r, const char *name)
{
    const char *value = MHD_lookup_connection_value(r->connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

const char *request_parameter(const request *r, const char *name)
{
    const char *value = MHD_lookup_connection_value(r->connection, MHD_GET_ARGUMENT_KIND, name);
    return value ? value : "";
}

void respond_json(response *out, unsigned status, json_t *value)
{
    out->status = status;
    out->type = "application/json";
    json_write(value, &out->body);
    buf_add_char(&out->body, '\n');
    json_decref(value);
}

void respond_error(response *out, unsigned status, const char *text)
{
    respond_json(out, status, json_pack("{so}", "error", json_text(span_of(text))));
}

void respond_answer(response *out, json_t *answer, const error *err)
{
    if (answer)
        respond_json(out, MHD_HTTP_OK, answer);
    else
        respond_error(out, MHD_HTTP_BAD_REQUEST, err->text);
}
