#include "export/large.h"

static bool next_piece(large_body *body, buf *piece, error *err)
{
    bool ok = body->from->next(body->from, piece, err) &&
              ((piece->len && piece->len <= body->left) || FAIL(err, "a batch of pages arrived damaged"));
    body->left = ok ? body->left - piece->len : 0;
    return ok;
}

bool large_body_pass(const row *r, byte_sink to, error *err)
{
    buf piece = {0};
    unpacker *u = unpacker_new(r->entry.codings, fetch_served(&r->entry.record), to);
    bool ok = true;
    error_set(err, "%.*s is damaged. tiptoe verify --repair has it fetched again",
              SPAN_ARG(span_first(r->entry.record.url, 300)));
    while (ok && r->large->left)
        ok = next_piece(r->large, &piece, err) && unpacker_add(u, buf_span(&piece));
    buf_free(&piece);
    return unpacker_end(u) && ok;
}

bool large_body_skip(large_body *body, error *err)
{
    buf piece = {0};
    bool ok = true;
    while (ok && body->left)
        ok = next_piece(body, &piece, err);
    buf_free(&piece);
    return ok;
}
