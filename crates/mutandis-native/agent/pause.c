/* Preloaded into the tests. It keeps a test program paused where a mutant would first change a value, and forks it there for
 * each trial. src/testing/runner/paused.rs is the other end.
 *
 * It makes system calls directly, since tests often replace functions such as `open`, and so that a fork runs no handlers. */

#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

/* This library takes the place of `syscall`. Within it, the name stands for the C library's. */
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

enum { MOST_FILES = 256, MOST_CALLERS = 28 };

/* What a paused process tells the runner. */
static struct {
    long process;
    /* Its two pipes, which are no part of the program. */
    long pipes[2];
    /* A timer is running, something in /proc has been opened, or the callers are too many to list. */
    long is_unfit;
    /* The places that have asked a question to which a fork would get another answer: the time, the id of the process, or
     * the identity of a file, since files are made anew for each fork. */
    void *callers[MOST_CALLERS];
} report;

static char orders_path[PATH_MAX], reports_path[PATH_MAX];

static void note_caller(void *caller)
{
    int at = 0;
    while (at < MOST_CALLERS && report.callers[at] && report.callers[at] != caller) {
        at++;
    }
    if (at == MOST_CALLERS) {
        report.is_unfit = 1;
    } else {
        report.callers[at] = caller;
    }
}

/* These functions take and return only numbers and pointers. A project may have a function of its own under one of their
 * names, so every register of an argument is passed on. src/testing/runner/likeness.rs lists the rarer ones. */
typedef long Question(long, long, long, long, long, long);

#define QUESTIONS(EACH) \
    EACH(getpid) EACH(gettid) EACH(time) EACH(gettimeofday) EACH(clock_gettime) EACH(timespec_get) EACH(ftime) EACH(clock) \
    EACH(times) EACH(getrusage) EACH(_ZNSt6chrono3_V212system_clock3nowEv) EACH(_ZNSt6chrono3_V212steady_clock3nowEv) \
    EACH(stat) EACH(stat64) EACH(lstat) EACH(lstat64) EACH(fstat) EACH(fstat64) EACH(fstatat) EACH(fstatat64) EACH(statx) \
    EACH(readdir) EACH(readdir64) EACH(readlink) EACH(readlinkat)

/* A library that was loaded on its own, as a plug-in's C++ library is, comes after no other. */
static Question *find_next(const char *name)
{
    int saved = errno;
    Question *next;
    void *library;
    *(void **)&next = dlsym(RTLD_NEXT, name);
    if (!next && (library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD))) {
        *(void **)&next = dlsym(library, name);
    }
    errno = saved;
    return next;
}

/* Takes the place of a function, and evaluates `note` once that has given its `answer`. */
#define INTERPOSE(name, note) \
    long asked_##name(long a, long b, long c, long d, long e, long f) __asm__(#name); \
    long asked_##name(long a, long b, long c, long d, long e, long f) \
    { \
        static Question *next; \
        long answer; \
        if (!next) { \
            next = find_next(#name); \
        } \
        answer = next(a, b, c, d, e, f); \
        note; \
        return answer; \
    }

#define NOTE_THE_CALLER(name) INTERPOSE(name, note_caller(__builtin_return_address(0)))
QUESTIONS(NOTE_THE_CALLER)

/* What a process reads in /proc may be about itself, whichever path has led there. `call` asks for the file system of `file`. */
static void note_file(long call, long file)
{
    int saved = errno;
    struct statfs system;
    report.is_unfit |= !syscall(call, file, &system) && system.f_type == PROC_SUPER_MAGIC;
    errno = saved;
}

#define NOTE_THE_DESCRIPTOR(name) INTERPOSE(name, note_file(SYS_fstatfs, (int)answer))
#define NOTE_THE_PATH(name) INTERPOSE(name, note_file(SYS_statfs, a))
NOTE_THE_DESCRIPTOR(open) NOTE_THE_DESCRIPTOR(open64) NOTE_THE_DESCRIPTOR(__open_2) NOTE_THE_DESCRIPTOR(__open64_2)
NOTE_THE_DESCRIPTOR(openat) NOTE_THE_DESCRIPTOR(openat64) NOTE_THE_DESCRIPTOR(__openat_2) NOTE_THE_DESCRIPTOR(__openat64_2)
NOTE_THE_PATH(fopen) NOTE_THE_PATH(fopen64) NOTE_THE_PATH(freopen) NOTE_THE_PATH(freopen64) NOTE_THE_PATH(chdir)

/* A system call by its number may be any question, so it counts unless it is one that the woven runtime or the C++ library makes. */
long asked_by_number(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long asked_by_number(long number, long a, long b, long c, long d, long e, long f)
{
    long answer = syscall(number, a, b, c, d, e, f);
    if (number == SYS_openat) {
        note_file(SYS_fstatfs, answer);
    } else if (number != SYS_lseek && number != SYS_mmap && number != SYS_close && number != SYS_clock_gettime && number != SYS_futex
               && number != SYS_getrandom) {
        note_caller(__builtin_return_address(0));
    }
    return answer;
}

__attribute__((constructor)) static void find_the_pipes(void)
{
    const char *folder = getenv("MUTANDIS_WRAPPER_FOLDER");
    if (folder) {
        snprintf(orders_path, sizeof orders_path, "%s/orders", folder);
        snprintf(reports_path, sizeof reports_path, "%s/reports", folder);
    }
}

static int has_a_timer(void)
{
    struct itimerval timer;
    int kind, found = 0;
    for (kind = ITIMER_REAL; kind <= ITIMER_PROF; kind++) {
        found |= syscall(SYS_getitimer, kind, &timer) || timer.it_value.tv_sec || timer.it_value.tv_usec;
    }
    return found;
}

/* Returns in each fork, and in the paused process once it is to go on. Only a child of `runner` may pause. */
void mutandis_pause(unsigned long runner)
{
    static long offsets[MOST_FILES];
    long child = 1, file;
    char order = 0;
    report.process = syscall(SYS_getpid);
    if ((unsigned long)syscall(SYS_getppid) != runner) {
        return;
    }
    for (file = 0; file < MOST_FILES; file++) {
        offsets[file] = syscall(SYS_lseek, file, 0L, SEEK_CUR);
    }
    report.is_unfit |= has_a_timer();
    report.pipes[0] = syscall(SYS_openat, AT_FDCWD, orders_path, O_RDONLY);
    report.pipes[1] = syscall(SYS_openat, AT_FDCWD, reports_path, O_WRONLY);
    syscall(SYS_write, report.pipes[1], &report, sizeof report);
    while (child && syscall(SYS_read, report.pipes[0], &order, 1) == 1) {
        /* A fork shares the offsets of open files, and may have moved them. */
        for (file = 0; file < MOST_FILES; file++) {
            if (offsets[file] >= 0) {
                syscall(SYS_lseek, file, offsets[file], SEEK_SET);
            }
        }
        if (order != 'f') {
            break;
        }
        /* As in a real run, the fork is a child of the runner, and leads a group of its own. */
        child = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0L, 0L, 0L, 0L);
        if (child <= 0) {
            long id = child ? child : (syscall(SYS_setpgid, 0, 0), syscall(SYS_getpid));
            syscall(SYS_write, report.pipes[1], &id, sizeof id);
        }
    }
    syscall(SYS_close, report.pipes[0]);
    syscall(SYS_close, report.pipes[1]);
}
