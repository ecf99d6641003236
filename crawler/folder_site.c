#include "crawler/folder_site.h"

#include <sys/stat.h>

#define INDEX "index.html"

static const char *type_of(span path)
{
    static const char *const types[][2] = {
        {"html htm", "text/html"},     {"xhtml", "application/xhtml+xml"},  {"css", "text/css"},
        {"js mjs", "text/javascript"}, {"xml rss atom", "application/xml"}, {"json", "application/json"},
        {"md txt", "text/plain"}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (span_among(span_after_last(path, '.'), types[i][0]))
            return types[i][1];
    return "application/octet-stream";
}

static bool is_there(buf *path, const char *ending, unsigned kind)
{
    struct stat info;
    buf_add_text(path, ending);
    bool is = stat(buf_text(path), &info) == 0 && (info.st_mode & S_IFMT) == kind;
    path->len -= strlen(ending);
    return is;
}

/* An escaped slash can hide a "..". */
static bool stays_within(span path)
{
    while (path.len)
        if (span_is(span_cut(&path, '/'), ".."))
            return false;
    return true;
}

/* A page has one URL, whichever way a link spells it. */
void folder_site_answer(const char *folder, const url *u, fetch_reply *reply, buf *file)
{
    buf_set(file, span_of(folder));
    buf_add_percent_decoded(file, u->path);
    span within = span_after(buf_span(file), strlen(folder));
    bool is_folder = span_ends(u->path, "/"), is_safe = stays_within(within) && !span_has(within, '\0');
    bool is_file = is_safe && is_there(file, is_folder ? INDEX : "", S_IFREG);
    bool is_index = is_file && span_equal(span_after_last(u->path, '/'), SPAN(INDEX));
    const char *ending = is_file || is_folder || !is_safe   ? NULL
                         : is_there(file, ".html", S_IFREG) ? ".html"
                         : is_there(file, "", S_IFDIR)      ? "/"
                                                            : NULL;
    reply->status = is_index || ending || (is_file && u->query.len) ? 301 : is_file ? 200 : 404;
    buf_add_text(file, is_folder ? INDEX : "");
    buf_printf(&reply->headers, "HTTP/1.1 %d\r\nContent-Type: %s\r\n", reply->status,
               type_of(buf_span(file)));
    if (reply->status == 301)
        buf_printf(&reply->headers, "Location: %.*s%.*s%s\r\n", SPAN_ARG(u->origin),
                   SPAN_ARG(span_first(u->path, u->path.len - (is_index ? strlen(INDEX) : 0))),
                   ending ? ending : "");
    file->len = reply->status == 200 ? file->len : 0;
}
