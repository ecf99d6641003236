#include "control/outcome.h"

#include "monitor/print.h"

static short_text amount(const order_result *r, result_kind kind, const char *noun)
{
    return format_amount(r->counts[kind], noun);
}

static bool tell_of_seeds(const order_result *r, buf *out)
{
    buf_printf(out, "%s added, %s known already, %s skipped%s", amount(r, RESULT_ADDED, "seed").text,
               format_count(r->counts[RESULT_KNOWN]).text, format_count(r->counts[RESULT_SKIPPED]).text,
               r->counts[RESULT_SKIPPED] ? " (tiptoe explain URL says why)" : "");
    return !r->counts[RESULT_KNOWN] && !r->counts[RESULT_SKIPPED];
}

static bool tell_of_settings(const order *o, const order_result *r, buf *out)
{
    if (!r->has[RESULT_CHANGED]) {
        buf_add_text(out, "the order has been passed to the cluster, whose nodes carry it out if they can");
        return true;
    }
    bool is_idle = !r->counts[RESULT_CHANGED];
    buf_add_text(out, !is_idle                   ? ORDER_TABLE[o->kind].outcome
                      : o->kind == ORDER_UNBLOCK ? "nothing has changed, for there is no such block"
                      : o->kind == ORDER_RESUME  ? "nothing has changed, for there is no such pause"
                                                 : "nothing has changed, for it was so already");
    if (r->counts[RESULT_UNMET_HOSTS])
        buf_printf(out, ". The crawl has not met %s that you named, so check the spelling",
                   amount(r, RESULT_UNMET_HOSTS, "host").text);
    return !is_idle && !r->counts[RESULT_UNMET_HOSTS];
}

bool order_tell_outcome(const order *o, const order_result *result, buf *out)
{
    bool is_stopped = result->has[RESULT_STOPPED] && !result->counts[RESULT_STOPPED];
    if (ORDER_TABLE[o->kind].traits & ORDER_SETS)
        return tell_of_settings(o, result, out);
    if (result->has[RESULT_ADDED])
        return tell_of_seeds(result, out);
    if (!result->has[RESULT_QUEUED]) {
        buf_add_text(out, is_stopped ? "the crawl is not running" : ORDER_TABLE[o->kind].outcome);
        return !is_stopped;
    }
    buf_printf(out, "queued %s again", amount(result, RESULT_QUEUED, "URL").text);
    if (result->has[RESULT_UNPARKED])
        buf_printf(out, ", and woke %s", amount(result, RESULT_UNPARKED, "parked host").text);
    return result->counts[RESULT_QUEUED] || result->counts[RESULT_UNPARKED];
}
