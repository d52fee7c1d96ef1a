/* Preloaded into the compilers that the wrapper starts. Where a source has a twin, they open that in its
 * place. src/readers/twins.rs says why, and how a twin is named. */

#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* An assembler or a linker that opens a source puts its text into the program. */
static int reads_as_data(void)
{
    const char *dash = strrchr(program_invocation_short_name, '-');
    const char *name = dash ? dash + 1 : program_invocation_short_name;
    return !strcmp(name, "as") || !strncmp(name, "ld", 2);
}

static const char *twin_of(const char *path, char twin[PATH_MAX])
{
    const char *folder = getenv("MUTANDIS_WRAPPER_FOLDER");
    struct stat file;
    int saved = errno, exists = 0;
    if (folder && !reads_as_data() && !stat(path, &file)) {
        snprintf(twin, PATH_MAX, "%s/twins/%lu-%ld-%ld", folder, (unsigned long)file.st_ino,
                 (long)file.st_mtim.tv_sec, (long)file.st_mtim.tv_nsec);
        exists = !access(twin, R_OK);
        if (exists && getenv("MUTANDIS_UNRECORDED")) {
            char note[PATH_MAX + 8];
            snprintf(note, sizeof note, "%s.opened", twin);
            mkdir(note, 0700);
        }
    }
    errno = saved;
    return exists ? twin : path;
}

int open(const char *path, int flags, ...)
{
    char twin[PATH_MAX];
    va_list rest;
    mode_t mode;
    va_start(rest, flags);
    mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return openat(AT_FDCWD, (flags & O_ACCMODE) == O_RDONLY ? twin_of(path, twin) : path, flags, mode);
}

FILE *fopen(const char *path, const char *mode)
{
    char twin[PATH_MAX];
    FILE *(*next)(const char *, const char *);
    *(void **)&next = dlsym(RTLD_NEXT, "fopen");
    return next(mode[0] == 'r' && !strchr(mode, '+') ? twin_of(path, twin) : path, mode);
}

/* A hardened program calls these in place of `open`. */
int __open_2(const char *path, int flags)
{
    return open(path, flags, 0);
}

int __open64_2(const char *path, int flags) __attribute__((alias("__open_2")));
int open64(const char *path, int flags, ...) __attribute__((alias("open")));
FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));
