#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* URLs come from the web, and one must not be able to make a careless expression run for long. */
#define MATCH_LIMIT 1000000

typedef struct {
    char *expression;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
} pattern;

bool pattern_set_add(pattern_set *set, const char *expression, error *err)
{
    int code;
    PCRE2_SIZE offset;
    pattern p = {.code =
                     pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL)};
    if (!p.code) {
        PCRE2_UCHAR message[160];
        pcre2_get_error_message(code, message, sizeof message);
        return FAIL(err, "'%s' is not a regular expression: %s at character %zu%s", expression, message,
                    offset + 1, expression[0] == '*' ? " (for \"anything\", write .* and not *)" : "");
    }
    pcre2_jit_compile(p.code, PCRE2_JIT_COMPLETE); /* Where this fails, matching is only slower. */
    p.expression = span_copy(span_of(expression));
    p.match = mem_checked(pcre2_match_data_create(1, NULL));
    p.context = mem_checked(pcre2_match_context_create(NULL));
    pcre2_set_match_limit(p.context, MATCH_LIMIT);
    BUF_PUSH(&set->items, p);
    return true;
}

const char *pattern_set_match(const pattern_set *set, span text)
{
    BUF_EACH (set->items, pattern, p) {
        int result = pcre2_match(p->code, (PCRE2_SPTR)text.ptr, text.len, 0, 0, p->match, p->context);
        if (result == PCRE2_ERROR_JIT_STACKLIMIT)
            result =
                pcre2_match(p->code, (PCRE2_SPTR)text.ptr, text.len, 0, PCRE2_NO_JIT, p->match, p->context);
        if (result >= 0)
            return p->expression;
    }
    return NULL;
}

void pattern_set_free(pattern_set *set)
{
    BUF_EACH (set->items, pattern, p) {
        free(p->expression);
        pcre2_code_free(p->code);
        pcre2_match_data_free(p->match);
        pcre2_match_context_free(p->context);
    }
    buf_free(&set->items);
}
