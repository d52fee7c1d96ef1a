/* Preloaded into the tests, together with pause.c. It notes that a test has used something which outlasts its process and
 * is no file, such as a server or shared memory. src/testing/state.rs looks for the note. */

#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* pause.c takes the place of `syscall`. Within this library, the name stands for the C library's. */
typedef long SystemCall(long, ...);

static SystemCall *next_syscall(void)
{
    static SystemCall *next;
    if (!next) {
        *(void **)&next = dlsym(RTLD_NEXT, "syscall");
    }
    return next;
}

#define syscall next_syscall()

/* Tests may clear their environment, so the wrapper's folder is noted as the process starts. */
static char note_path[PATH_MAX];

__attribute__((constructor)) static void find_the_note(void)
{
    const char *folder = getenv("MUTANDIS_WRAPPER_FOLDER");
    if (folder) {
        snprintf(note_path, sizeof note_path, "%s/reached-out", folder);
    }
}

/* Each of these functions takes at most six numbers or pointers, so one signature passes them all on. */
typedef long Call(long, long, long, long, long, long);

static Call *note_and_find(const char *name, int counts)
{
    int saved = errno;
    Call *next;
    if (counts && !note_path[0]) {
        find_the_note();
    }
    if (counts) {
        syscall(SYS_close, syscall(SYS_openat, AT_FDCWD, note_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    }
    *(void **)&next = dlsym(RTLD_NEXT, name);
    errno = saved;
    return next;
}

#define NOTED(name, counts) \
    long noted_##name(long a, long b, long c, long d, long e, long f) __asm__(#name); \
    long noted_##name(long a, long b, long c, long d, long e, long f) \
    { \
        Call *next = note_and_find(#name, counts); \
        return next ? next(a, b, c, d, e, f) : (errno = ENOSYS, -1); \
    }

NOTED(connect, 1)
/* These two count only with an address, which is the fifth argument of one, and the first member of the other's message. */
NOTED(sendto, e != 0)
NOTED(sendmsg, b && *(void **)b)
NOTED(shmget, 1)
NOTED(semget, 1)
NOTED(msgget, 1)
NOTED(shm_open, 1)
NOTED(sem_open, 1)
NOTED(mq_open, 1)
