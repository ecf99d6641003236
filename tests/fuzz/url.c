#include "dedup/keys.h"
#include "tests/fuzz/fuzz.h"
#include "url/host.h"
#include "url/prefix.h"
#include "url/shape.h"

/* The first line is a base, and the rest a link. */
void fuzz(span input)
{
    buf base_text = {0}, once = {0}, twice = {0};
    url base, u;
    bool guessed;
    bool has_base = url_parse_typed(span_cut(&input, '\n'), &base_text, &guessed) == URL_OK;
    insist(!has_base || url_view(buf_span(&base_text), &base));
    if (url_parse(input, has_base ? &base : NULL, input.len % 2 ? CHARSET_LATIN : NULL, &once) == URL_OK) {
        insist(url_view(buf_span(&once), &u) && span_is_ascii(u.text) && !span_has(u.text, ' ') &&
               !span_has(u.text, '\n'));
        insist(url_parse(u.text, NULL, NULL, &twice) == URL_OK && span_equal(u.text, buf_span(&twice)));
        span prefix = prefix_of_seed(&u);
        prefix_of_landing(&u, &prefix);
        url_key_of(&u);
        host_domain(u.host);
        shape_of_path(&u);
        shape_query_is_endless(&u);
        shape_pattern(&u);
        shape_leaves_the_present(has_base ? &base : &u, &u, 57 * YEAR);
    }
    buf_free(&base_text);
    buf_free(&once);
    buf_free(&twice);
}
