/* export/redirects.h: what a redirect says beyond the URL that it leads to. */
#pragma once

#include "base/headers.h"
#include "storage/fetches.h"

/* With its "#", or empty. A browser goes there in place of the fragment that the link had. */
static inline span redirect_fragment(const fetch_record *r)
{
    span place = status_is_redirect(r->status) ? headers_get(r->response, "location") : SPAN("");
    return span_after(place, span_index(place, '#'));
}

/* For a copy of a record that must be small. Only a redirect's headers still say where a link leads. */
static inline void drop_needless_headers(fetch_record *r)
{
    r->request = SPAN("");
    r->response = status_is_redirect(r->status) ? r->response : SPAN("");
}
