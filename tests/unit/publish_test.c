/* Putting a profile in place. The calls that change names are replaced here, to refuse links and
 * renames as some file systems do, and to look at the output after every step, as a kill would. */
#include "profile/publish.h"
#include "support/scene.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    char *folder;
    bool without_links, across_devices;
    const char *watched;
    int looks;
} disk;

static bool holds(const char *path, const char *expected)
{
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && g_str_equal(text, expected);
}

static int after_step(int result)
{
    int cause = errno;
    if (disk.watched) {
        assert_true(holds(disk.watched, "old") || holds(disk.watched, "new"));
        disk.looks++;
    }
    errno = cause;
    return result;
}

static int refuse(int cause)
{
    errno = cause;
    return -1;
}

int link(const char *from, const char *to)
{
    return after_step(disk.without_links ? refuse(EPERM) : linkat(AT_FDCWD, from, AT_FDCWD, to, 0));
}

int rename(const char *old, const char *new)
{
    bool crosses = disk.across_devices && g_str_equal(old, "temporary");
    return after_step(crosses ? refuse(EXDEV) : renameat(AT_FDCWD, old, AT_FDCWD, new));
}

int unlink(const char *name)
{
    return after_step(unlinkat(AT_FDCWD, name, 0));
}

static int enter_folder(void **state)
{
    disk = (typeof(disk)){.folder = g_dir_make_tmp(NULL, NULL)};
    return chdir(disk.folder) != 0 || !g_file_set_contents("temporary", "new", -1, NULL);
}

static int leave_folder(void **state)
{
    disk.watched = NULL;
    profile_staging_destroy(disk.folder);
    return chdir("/");
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_mode : 0;
}

static void a_first_profile_has_no_old_one(void **state)
{
    assert_true(profile_publish("temporary", "out", NULL));
    assert_true(holds("out", "new"));
    assert_false(mode_of("out.old") || mode_of("temporary"));
}

static void the_output_is_whole_after_every_step(void **state)
{
    for (int troubles = 0; troubles < 4; troubles++) {
        disk.watched = NULL;
        disk.without_links = troubles & 1;
        disk.across_devices = troubles & 2;
        g_file_set_contents("out", "old", -1, NULL);
        g_file_set_contents("out.old", "older", -1, NULL);
        g_file_set_contents("./temporary", "new", -1, NULL);
        chmod("out", 0600);
        disk.watched = "out";
        disk.looks = 0;
        assert_true(profile_publish("temporary", "out", NULL));
        assert_true(disk.looks >= 3);
        assert_true(holds("out", "new") && holds("out.old", "old"));
        assert_int_equal(mode_of("out"), S_IFREG | 0600);
        assert_int_equal(mode_of("out.old"), S_IFREG | 0600);
        assert_false(mode_of("temporary"));
    }
}

static void a_symbolic_link_stays_one(void **state)
{
    assert_int_equal(symlink("middle", "out") | symlink("real", "middle"), 0);
    assert_true(profile_publish("temporary", "out", NULL));
    g_file_set_contents("temporary", "newer", -1, NULL);
    assert_true(profile_publish("temporary", "out", NULL));
    assert_true(S_ISLNK(mode_of("out")) && S_ISLNK(mode_of("middle")));
    assert_true(holds("real", "newer") && holds("out.old", "new"));
}

static void a_pipe_is_written_into(void **state)
{
    assert_int_equal(mkfifo("out", 0600), 0);
    int reader = open("out", O_RDONLY | O_NONBLOCK);
    assert_true(profile_publish("temporary", "out", NULL));
    char text[8] = "";
    assert_int_equal(read(reader, text, sizeof text), 3);
    close(reader);
    assert_string_equal(text, "new");
    assert_true(S_ISFIFO(mode_of("out")) && !mode_of("out.old"));
}

static void a_failure_loses_neither_profile(void **state)
{
    g_file_set_contents("out", "old", -1, NULL);
    mkdir("out.old", 0700);
    g_autoptr(GError) error = NULL;
    assert_false(profile_publish("temporary", "out", &error));
    rmdir("out.old");
    assert_non_null(strstr(error->message, "out.old"));
    assert_true(holds("out", "old") && holds("temporary", "new"));
}

static void an_impossible_output_is_refused_early(void **state)
{
    assert_int_equal(symlink("loop", "loop"), 0);
    const char *const paths[] = {".", "", "missing/out", "missing/", "temporary/out", "loop"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        assert_null(profile_staging_create(paths[i], NULL));
    g_autoptr(StagingFolder) folder = profile_staging_create("out", NULL);
    assert_true(g_path_is_absolute(folder) && S_ISDIR(mode_of(folder)));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)
    const struct CMUnitTest tests[] = {
        TEST(a_first_profile_has_no_old_one),  TEST(the_output_is_whole_after_every_step),
        TEST(a_symbolic_link_stays_one),       TEST(a_pipe_is_written_into),
        TEST(a_failure_loses_neither_profile), TEST(an_impossible_output_is_refused_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
