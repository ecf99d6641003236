#include "tests/support/support.h"

#include <unistd.h>

#define EXIT_SKIPPED 77
#define TIMEOUT_S 600

static Suite *suite;

void register_tests(const char *name, const TTest *const *tests, size_t count)
{
    suite = suite ? suite : suite_create("tiptoe");
    TCase *file = tcase_create(strrchr(name, '/') + 1);
    tcase_set_timeout(file, TIMEOUT_S);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(file, tests[i]);
    suite_add_tcase(suite, file);
}

int main(int argc, char **argv)
{
    data_folder = argc > 1 ? argv[1] : NULL;
    if (data_folder && access(data_folder, R_OK) != 0) {
        printf("skipped: there is no %s\n", data_folder);
        return EXIT_SKIPPED;
    }
    json_setup();
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
