/* parser/tags.h: finds the start tags of HTML, by the states of the standard's tokenizer.
 * It is linear and allocates nothing. It reads any encoding that keeps ASCII. */
#pragma once

#include "base/buf.h"

/* clang-format off */
#define KNOWN_TAGS(X) \
    X(A, "a") X(AREA, "area") X(BASE, "base") X(LINK, "link") X(META, "meta") X(FRAME, "frame") \
    X(HTML, "html") X(SVG, "svg") X(MATH, "math") X(IFRAME, "iframe") X(TITLE, "title") \
    X(SCRIPT, "script") X(STYLE, "style") X(TEXTAREA, "textarea") X(XMP, "xmp") X(NOEMBED, "noembed") \
    X(NOFRAMES, "noframes") X(PLAINTEXT, "plaintext")
/* clang-format on */

#define TAG_AS_ENUM(id, name) TAG_##id,
typedef enum { TAG_OTHER, KNOWN_TAGS(TAG_AS_ENUM) TAG_COUNT } tag_kind;

typedef struct {
    tag_kind kind;
    span name;
    span attributes; /* For tag_attribute_next. */
    span content;    /* Of a tag that holds no markup. */
    bool is_end;     /* Only with `every_end`. */
    bool is_foreign; /* It is an element of SVG or MathML. */
} tag;

typedef enum { SCAN_FASTEST, SCAN_PLAIN, SCAN_BASELINE /* SSE2 or NEON */ } scan_path;

#define MOST_FOREIGN_DEPTH 32

typedef struct tag_scanner {
    const char *at, *end;
    bool every_tag; /* Otherwise only the known ones. */
    bool every_end;
    bool is_xml;            /* Then <script/> is empty. */
    bool knows_no_raw_text; /* Tags within scripts, styles and the like count too. */

    bool (*step)(struct tag_scanner *s, tag *out);
    uint16_t known_lengths[32]; /* By first letter, a bit for the length of each known name. */
    /* The open <svg> and <math>, and the elements within them that hold HTML again. */
    span open[MOST_FOREIGN_DEPTH];
    unsigned depth;
} tag_scanner;

void tags_start(tag_scanner *s, span html, scan_path path);
bool tags_next(tag_scanner *s, tag *out);
const char *tags_instruction_set(void);

/* Takes the next attribute out of *rest. Its value is raw: see references_decode. */
bool tag_attribute_next(span *rest, span *name, span *value);
/* The first attribute with the name. Its `ptr` is NULL if there is none. */
span tag_attribute(const tag *t, const char *name);
bool tag_is_self_closing(const tag *t);
