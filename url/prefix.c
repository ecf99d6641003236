#include "url/prefix.h"

static span parent_of(span path)
{
    return span_first(path, path.len - span_after_last(path, '/').len - 1);
}

span prefix_of_seed(const url *seed)
{
    span name = span_after_last(seed->path, '/'), ending = span_after_last(name, '.');
    bool is_file = ending.len < name.len && ending.len && ending.len <= 5 && is_letter(ending.ptr[0]);
    return !name.len || is_file ? parent_of(seed->path) : seed->path;
}

bool prefix_of_landing(const url *landing, span *prefix)
{
    span name = span_after_last(landing->path, '/'), rest = name;
    bool is_front = !name.len || span_among(span_cut(&rest, '.'), "index default home");
    *prefix = is_front ? parent_of(landing->path) : landing->path;
    return is_front || !landing->query.len;
}
