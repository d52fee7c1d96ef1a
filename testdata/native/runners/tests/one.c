/* The first argument names the test. */

#define _GNU_SOURCE
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef int Sum(int, int);
Sum everywhere, with_variables, in_a_folder, expected_to_fail, judged_by_output, only_skips, needs_its_runner,
    in_another_list, left_out, in_a_changed_process, overflows;

/* The clock stands still. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    memset(now, 0, sizeof *now);
    return 0;
}

static int is_started_by_mutandis(void)
{
    char path[64], name[64] = "";
    FILE *parent;
    snprintf(path, sizeof path, "/proc/%d/comm", (int)getppid());
    parent = fopen(path, "r");
    return !fgets(name, sizeof name, parent) || fclose(parent) || !strncmp(name, "mutandis", 8);
}

static int has(const char *name, const char *start)
{
    return getenv(name) && !strncmp(getenv(name), start, strlen(start));
}

int main(int count, char **arguments)
{
    const char *test = arguments[count - 1];
    everywhere(2, 3);
    if (!strcmp(test, "variables")) {
        int is_set = has("PATH", "/first:/") && has("FROM_THE_RUNNER", "yes") && !getenv("MUTANDIS_OBSERVER");
        return !is_set || getenv("MUTANDIS_CACHE") || with_variables(2, 3) != 5;
    }
    if (!strcmp(test, "folder")) {
        return access("marker", F_OK) || in_a_folder(2, 3) != 5;
    }
    if (!strcmp(test, "fails")) {
        return expected_to_fail(2, 3) == 5;
    }
    if (!strcmp(test, "prints")) {
        printf("1..1\n%s 1\n", judged_by_output(2, 3) == 5 ? "ok" : "not ok");
    }
    if (!strcmp(test, "skips")) {
        return only_skips(2, 3) == 5 ? 0 : 77;
    }
    if (!strcmp(test, "parent")) {
        return is_started_by_mutandis() || needs_its_runner(2, 3) == 0;
    }
    if (!strcmp(test, "other")) {
        return in_another_list(2, 3) != 5;
    }
    if (!strcmp(test, "never")) {
        return left_out(2, 3) != 5;
    }
    if (!strcmp(test, "changes") && count == 2) {
        char *again[] = {"/proc/self/exe", "again", "changes", NULL}, *nothing[] = {NULL};
        return chdir("/") || execve(again[0], again, nothing);
    }
    if (!strcmp(test, "changes")) {
        for (count = 0; count < 1024; count++) {
            close(count);
        }
        return in_a_changed_process(2, 3) != 5;
    }
    if (!strcmp(test, "overflows")) {
        return overflows(INT_MAX, 1) == 0;
    }
    return 0;
}
