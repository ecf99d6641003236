#include "base/log.h"
#include "cli/crawl.h"
#include "settings/file.h"
#include "settings/values.h"
#include "storage/state.h"

static int run(invocation *call)
{
    error err;
    if (!check_given_settings(call, &err))
        return fail_usage(call, &err);
    bool has_crawl = store_exists(call->folder);
    store *s = has_crawl ? store_open(call->folder, STORE_READ, &err) : NULL;
    settings *in_force = s           ? stored_settings_load(s, call->settings, &err)
                         : has_crawl ? NULL
                                     : settings_new(call->settings, &err);
    store_close(s);
    if (!in_force)
        return fail_work(&err);
    buf text = {0};
    if (!has_crawl)
        terminal_line(&text, "# There is no crawl in %s yet.", call->folder);
    settings_file_write(in_force->given, &text);
    settings_free(in_force);
    return print_and_free(&text);
}

const command CONFIG_COMMAND = {"config",
                                "",
                                0,
                                0,
                                "Print the settings in force, as a file for --config",
                                "Those are the stored ones, then those of --config, then the options given "
                                "here. Defaults are comments. It changes nothing.",
                                "tiptoe config\ntiptoe config --config news.ini --delay 2",
                                .takes_settings = true,
                                .most_used = "dir config",
                                .run = run};
