#include "tests/support/support.h"

#include "base/digest.h"

#include <ftw.h>
#include <sys/statvfs.h>

const char *data_folder;

void assert_span_at(span got, const char *wanted, const char *file, int line)
{
    require(span_equal(got, span_of(wanted)), "%s:%d: got '%.*s', not '%.1500s'", file, line,
            SPAN_ARG(span_first(got, 1500)), wanted);
}

uint64_t chance(uint64_t below)
{
    static uint64_t count;
    const char *seed = getenv("TIPTOE_TEST_SEED");
    return hash_of(span_of(seed), ++count) % below;
}

const char *any_of(const char *const *texts, size_t count)
{
    return texts[chance(count)];
}

json_t *json_of(const char *text)
{
    char *copy = span_copy(span_of(text));
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *value = json_read(span_of(copy));
    require(value, "not JSON: %s", text);
    free(copy);
    return value;
}

static char folder[64];

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *temporary_folder(void)
{
    struct statvfs memory;
    if (folder[0])
        return folder;
    bool has_room = statvfs("/dev/shm", &memory) == 0 && memory.f_bavail * memory.f_frsize > 48 * MIB;
    snprintf(folder, sizeof folder, "%s/tiptoe-test-XXXXXX", has_room ? "/dev/shm" : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    atexit(remove_folder);
    return folder;
}
