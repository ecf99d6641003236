#include "tests/conformance/suite.h"
#include "tests/extract/trees.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGES 1355
#define EXCEPTIONS 3

static FILE *open_pages(pid_t *child)
{
    int ends[2];
    posix_spawn_file_actions_t actions;
    ck_assert(pipe(ends) == 0);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    char *arguments[] = {"sh", "-c", "xzcat \"$0\"/pages/*.xz", (char *)data_folder, NULL};
    ck_assert(posix_spawnp(child, "sh", &actions, NULL, arguments, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return fdopen(ends[0], "r");
}

START_TEST(the_builder_agrees_with_gumbo_on_real_pages)
{
    pid_t child;
    FILE *pages = open_pages(&child);
    score s = {"trees of real pages"};
    char *line = NULL;
    size_t room = 0;
    int left_to_gumbo = 0;
    for (ssize_t len; (len = getline(&line, &room, pages)) > 0;) {
        json_t *page = json_read((span){line, (size_t)len});
        require(page, "a page is not JSON");
        comparison found = compare_with_gumbo(text_in(page, "html"));
        left_to_gumbo += found == LEFT_TO_GUMBO;
        count_case(&s, found != TREES_DIFFER, text_in(page, "id"));
        json_decref(page);
    }
    free(line);
    fclose(pages);
    waitpid(child, NULL, 0);
    printf("%d pages are left to gumbo\n", left_to_gumbo);
    assert_score(&s, PAGES, EXCEPTIONS);
    ck_assert(left_to_gumbo < PAGES / 20);
}
END_TEST

TESTS(the_builder_agrees_with_gumbo_on_real_pages)
