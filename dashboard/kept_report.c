#include "dashboard/kept_report.h"

#include "base/clock.h"
#include "base/file.h"
#include "dashboard/command.h"

#include <pthread.h>
#include <unistd.h>

#define KEPT_ITEMS "20000" /* Of each section. */

struct kept_report {
    const dashboard_config *config;
    pthread_mutex_t lock;
    running_command maker;
    int output;
    json_t *report;
    usec begun_at, made_at;
    error failure;
};

kept_report *kept_report_new(const dashboard_config *config)
{
    kept_report *k = mem_zeroed(sizeof *k);
    *k = (kept_report){config, PTHREAD_MUTEX_INITIALIZER};
    return k;
}

void kept_report_free(kept_report *k)
{
    if (!k)
        return;
    if (k->maker.process)
        close(k->output);
    command_cancel(&k->maker);
    json_decref(k->report);
    free(k);
}

static void begin(kept_report *k)
{
    k->begun_at = clock_wall();
    k->failure = (error){""};
    k->output = file_temporary(temporary_files_folder());
    if (k->output < 0)
        error_set(&k->failure, "cannot write in %s", temporary_files_folder());
    else if (!command_start(&k->maker, k->config,
                            json_pack("[sss]", "report", "--json", "--limit=" KEPT_ITEMS), k->output,
                            &k->failure))
        close(k->output);
}

static void take_result(kept_report *k)
{
    lseek(k->output, 0, SEEK_SET);
    FILE *file = mem_checked(fdopen(k->output, "r"));
    json_t *report = k->maker.has_failed ? NULL : json_loadf(file, JSON_ALLOW_NUL, NULL);
    fclose(file);
    if (!report) {
        k->failure = k->maker.failure;
        return;
    }
    json_decref(k->report);
    k->report = report;
    k->made_at = k->begun_at;
}

static bool mentions(const json_t *item, const char *words)
{
    buf text = {0};
    if (*words)
        json_write(item, &text);
    bool does = strcasestr(buf_text(&text), words);
    buf_free(&text);
    return does;
}

static void add_items(const kept_report *k, const json_t *question, json_t *answer)
{
    size_t i;
    json_int_t total = 0, first = json_get_int(question, "offset");
    json_t *item,
        *items = json_array(),
        *all = json_object_get(json_object_get(k->report, json_get_text(question, "section")), "items");
    json_array_foreach (all, i, item)
        if (mentions(item, json_get_text(question, "search")) && total++ >= first &&
            total <= first + json_get_int(question, "limit"))
            json_array_append_new(items, json_deep_copy(item));
    json_object_update_new(answer, json_pack("{sIsIso}", "kept", (json_int_t)json_array_size(all), "total",
                                             total, "items", items));
}

json_t *kept_report_ask(kept_report *k, const json_t *question)
{
    pthread_mutex_lock(&k->lock);
    if (k->maker.process && command_has_ended(&k->maker, false))
        take_result(k);
    if (!k->maker.process && (!k->begun_at || *json_get_text(question, "anew")))
        begin(k);
    const char *name;
    json_t *section, *answer = json_pack("{sbsoso}", "making", k->maker.process != 0, "made_at",
                                         json_time_or_null(k->made_at), "failure",
                                         json_text_or_null(span_of(k->failure.text)));
    json_t *counts = json_child(answer, "counts");
    json_object_foreach (k->report, name, section)
        json_put_int(counts, name, json_get_int(section, "count"));
    add_items(k, question, answer);
    pthread_mutex_unlock(&k->lock);
    return answer;
}
