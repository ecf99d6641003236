#include "base/file.h"
#include "base/log.h"
#include "cli/crawl.h"
#include "cli/folder_seeds.h"
#include "crawler/signals.h"
#include "monitor/answer.h"
#include "monitor/print.h"
#include "monitor/print_report.h"
#include "storage/state.h"

#include <errno.h>

/* Only what has links is read. Of anything else, the headers tell enough. */
#define CHECKED_TYPES "text/html,application/xhtml+xml,text/css,javascript,xml"

static void choose_settings(json_t *given)
{
    json_t *usual = json_pack("{ss ss ss}", "assets", "yes", "types", CHECKED_TYPES, "max-wait", "60");
    json_object_update_missing(given, usual);
    json_put_text(given, "check", "yes");
    json_decref(usual);
}

/* What an earlier check has left goes, but a crawl never does. */
static bool clear_folder(const char *folder, error *err)
{
    if (!store_exists(folder))
        return true;
    store *s = store_open(folder, STORE_READ, err);
    settings *stored = s ? stored_settings_load(s, NULL, err) : NULL;
    bool ok =
        stored &&
        ((stored->checks && !store_is_busy(folder)) ||
         FAIL(err, "%s holds a crawl, and a check starts afresh. Give another --dir, or see tiptoe report",
              folder));
    settings_free(stored);
    store_close(s);
    if (ok)
        store_remove(folder);
    return ok;
}

static int print_findings(const invocation *call, const json_t *report, const json_t *totals)
{
    bool as_json = false;
    read_own_options(call, &as_json, &(error){""});
    json_t *shown = json_deep_copy(report);
    if (!as_json) {
        json_t *links = json_pack("{sO sO}", "broken", json_object_get(shown, "broken"), "unchecked",
                                  json_object_get(shown, "unchecked"));
        json_decref(shown);
        shown = links;
    }
    name_folders(shown, json_object_get(call->settings, "folder"));
    int code = print_json(shown, as_json, print_report);
    say("asked for %s%s", format_amount(json_get_int(totals, "requests"), "URL").text,
        json_get_int(totals, "pages") ? "" : ", and found no page to check");
    if (json_get_int(totals, "shells") && !json_object_get(call->settings, "render"))
        say("%s may need scripts to show their links. To check those too, add --render auto",
            format_amount(json_get_int(totals, "shells"), "page").text);
    return code || json_get_int(json_object_get(report, "broken"), "count") || !json_get_int(totals, "pages");
}

static json_t *ask(store *s, const char *name, error *err)
{
    json_t *question = json_pack("{sssI}", "ask", name, "limit", (json_int_t)UNLIMITED),
           *answer = monitor_answer(s, question, NULL, err);
    json_decref(question);
    return answer;
}

static int conclude(const invocation *call, store *s, const run_result *result)
{
    error err;
    (void)result;
    json_t *totals = ask(s, "totals", &err), *report = totals ? ask(s, "report", &err) : NULL;
    int code = report ? print_findings(call, report, totals) : fail_work(&err);
    json_decref(totals);
    json_decref(report);
    return signals_received() ? 128 + signals_received() : code;
}

static int check_seeds(invocation call, const json_t *seeds)
{
    call.count = json_array_size(seeds);
    call.arguments = mem_zeroed((call.count + 1) * sizeof *call.arguments);
    for (size_t i = 0; i < call.count; i++)
        call.arguments[i] = (char *)json_string_value(json_array_get(seeds, i));
    int code = run_crawler(&call, NULL, conclude);
    free(call.arguments);
    return code;
}

static int run(invocation *call)
{
    error err;
    char *temporary = file_join(temporary_files_folder(), "tiptoe-check-XXXXXX");
    choose_settings(call->settings);
    json_t *seeds = seeds_with_folders(call, &err);
    bool ok =
        seeds && (call->names_folder ? clear_folder(call->folder, &err)
                                     : (call->folder = mkdtemp(temporary)) ||
                                           FAIL(&err, "cannot make %s: %s", temporary, strerror(errno)));
    int code = ok ? check_seeds(*call, seeds) : fail_work(&err);
    if (ok && !call->names_folder)
        store_remove(temporary);
    json_decref(seeds);
    free(temporary);
    return code;
}

const command CHECK_COMMAND = {"check",
                               "SEEDS...",
                               1,
                               ANY_NUMBER,
                               "Find the broken links of a site, or of a folder of built HTML",
                               "It crawls afresh, and checks pages, assets, anchors, and each outside link "
                               "once. It exits 1 if anything is broken. "
                               "Without --dir it leaves nothing behind.",
                               "tiptoe check https://example.com/\ntiptoe check public --json\ntiptoe check "
                               "http://localhost:8000/ --delay 0 --exclude /drafts/",
                               {&JSON_TABLE},
                               .takes_settings = true,
                               .most_used = "delay exclude render json",
                               .run = run};
