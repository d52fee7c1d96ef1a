/* Preloaded into CTest or Meson while it runs the baseline. It tells Mutandis of each program that is
 * about to start, and waits for an answer. A test then starts without this library or its variable.
 * src/testing/observer.rs is the other end. The code runs after a fork, so it allocates nothing. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define VARIABLE "MUTANDIS_OBSERVER"
#define PRELOAD "LD_PRELOAD="

typedef int Exec(const char *, char *const[], char *const[]);

static Exec *next_execve, *next_execvpe;
static char starts[PATH_MAX], answers[PATH_MAX], own_entry[PATH_MAX];

__attribute__((constructor)) static void prepare(void)
{
    const char *folder = getenv(VARIABLE);
    Dl_info library;
    *(void **)&next_execve = dlsym(RTLD_NEXT, "execve");
    *(void **)&next_execvpe = dlsym(RTLD_NEXT, "execvpe");
    if (folder && dladdr(starts, &library)) {
        snprintf(starts, sizeof starts, "%s/starts", folder);
        snprintf(answers, sizeof answers, "%s/answers", folder);
        snprintf(own_entry, sizeof own_entry, ":%s", library.dli_fname);
    }
}

static int has_prefix(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* Each field is a letter, a text and a zero byte. */
static int send_field(int pipe, char kind, const char *text)
{
    size_t left = strlen(text) + 1;
    ssize_t sent = write(pipe, &kind, 1);
    while (sent > 0 && left > 0 && (sent = write(pipe, text, left)) > 0) {
        text += sent;
        left -= (size_t)sent;
    }
    return sent > 0;
}

static int is_a_test(const char *program, char *const arguments[], char *const environment[])
{
    char folder[PATH_MAX], answer = 0;
    int out = open(starts, O_WRONLY | O_CLOEXEC), in = open(answers, O_RDONLY | O_CLOEXEC);
    if (out >= 0 && in >= 0 && getcwd(folder, sizeof folder) && !flock(out, LOCK_EX)) {
        send_field(out, 'p', program);
        send_field(out, 'f', folder);
        for (; *arguments; arguments++) {
            send_field(out, 'a', *arguments);
        }
        for (; *environment; environment++) {
            send_field(out, 'e', *environment);
        }
        if (!send_field(out, '.', "") || read(in, &answer, 1) != 1) {
            answer = 0;
        }
    }
    close(in);
    close(out);
    return answer == 'y';
}

static int observe(Exec *next, const char *program, char *const arguments[], char *const environment[])
{
    size_t count = 0, kept = 0, room = 1, at;
    /* A caller may try each folder of PATH in turn. */
    if (!starts[0] || !environment || (strchr(program, '/') && access(program, X_OK))) {
        return next(program, arguments, environment);
    }
    for (; environment[count]; count++) {
        room += has_prefix(environment[count], PRELOAD) ? strlen(environment[count]) : 0;
    }
    char *plain[count + 1], preload[room];
    for (at = 0; at < count; at++) {
        char *entry = environment[at], *own = has_prefix(entry, PRELOAD) ? strstr(entry, own_entry) : NULL;
        if (own) {
            strcpy(mempcpy(preload, entry, (size_t)(own - entry)), own + strlen(own_entry));
        }
        if (!has_prefix(entry, VARIABLE "=")) {
            plain[kept++] = own ? preload : entry;
        }
    }
    plain[kept] = NULL;
    return next(program, arguments, is_a_test(program, arguments, plain) ? plain : environment);
}

int execve(const char *program, char *const arguments[], char *const environment[])
{
    return observe(next_execve, program, arguments, environment);
}

int execv(const char *program, char *const arguments[])
{
    return observe(next_execve, program, arguments, environ);
}

int execvp(const char *program, char *const arguments[])
{
    return observe(next_execvpe, program, arguments, environ);
}
