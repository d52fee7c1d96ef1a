/* Preloaded into every process of a build. In a compiler, it hands the command line to the wrapper
 * before main runs, so it does not matter how the build names or starts that compiler. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* A name may have a target before it and a version after it: x86_64-linux-gnu-gcc-12. */
static int is_compiler(const char *path)
{
    static const char *const names[] = {"cc", "c++", "gcc", "g++", "clang", "clang++"};
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    size_t start, end = strlen(name), index;
    while (end > 0 && strchr("0123456789.-", name[end - 1])) {
        end--;
    }
    for (start = end; start > 0 && name[start - 1] != '-'; start--) {
    }
    for (index = 0; index < sizeof names / sizeof *names; index++) {
        if (strlen(names[index]) == end - start && !memcmp(names[index], name + start, end - start)) {
            return 1;
        }
    }
    return 0;
}

/* A build that asks git whether anything has changed does not depend on what its sources say. */
static int asks_git_for_changes(int count, char **arguments)
{
    static const char *const words[] = {"describe", "status", "update-index", "diff-index", "--quiet"};
    const char *slash = strrchr(arguments[0], '/');
    size_t index;
    int asks = 0;
    if (strcmp(slash ? slash + 1 : arguments[0], "git")) {
        return 0;
    }
    while (--count > 0) {
        if (!strcmp(arguments[count], "grep")) {
            return 0;
        }
        for (index = 0; index < sizeof words / sizeof *words; index++) {
            asks |= !strcmp(arguments[count], words[index]);
        }
    }
    return asks;
}

__attribute__((constructor)) static void divert(int count, char **arguments)
{
    char *wrapper = getenv("MUTANDIS_WRAPPER");
    char *program = (char *)getauxval(AT_EXECFN);
    char **diverted;
    if (!wrapper || !program || count < 1) {
        return;
    }
    /* Under a script, the first argument names the interpreter. */
    if (!(is_compiler(arguments[0]) && is_compiler(program)) && !asks_git_for_changes(count, arguments)) {
        return;
    }
    diverted = calloc((size_t)count + 3, sizeof *diverted);
    if (diverted) {
        diverted[0] = wrapper;
        diverted[1] = "--as-compiler";
        diverted[2] = program;
        memcpy(diverted + 3, arguments + 1, (size_t)(count - 1) * sizeof *diverted);
        execv(wrapper, diverted);
    }
    perror(wrapper);
    _exit(127);
}
