/* Each hazard comes before the sites run. A fork after it could differ from a real run. */

#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

#include "forked.h"

int unchecked(int, int), also_unchecked(int, int);

static void *wait_for_ever(void *nothing) { return pause(), nothing; }

#define HAZARD(name, ...) if (!strcmp(hazard, #name)) (void)(__VA_ARGS__)

int main(void)
{
    const char *hazard = getenv("HAZARD");
    int pipes[2], held = -1, is_mutated;
    char text[256];
    struct stat file;
    DIR *folder;
    pthread_t thread;
    sigset_t signals;
    sigemptyset(&signals), sigaddset(&signals, SIGUSR1);
    HAZARD(thread, pthread_create(&thread, 0, wait_for_ever, 0));
    HAZARD(child, fork() || (_exit(0), 0));
    HAZARD(ended_child, system("true"));
    HAZARD(timer, alarm(1000));
    HAZARD(clock, clock());
    HAZARD(id, getpid());
    HAZARD(raw_id, syscall(SYS_gettid));
    HAZARD(signal, sigprocmask(SIG_BLOCK, &signals, 0), raise(SIGUSR1));
    HAZARD(written_file, open("out", O_WRONLY | O_CREAT, 0600));
    HAZARD(made_file, open("out", O_RDONLY | O_CREAT, 0600));
    HAZARD(pipe, pipe(pipes));
    HAZARD(lock, flock(open("CMakeLists.txt", O_RDONLY), LOCK_EX));
    HAZARD(shared_memory, mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    HAZARD(inode, close(creat("out", 0600)), stat("out", &file));
    HAZARD(listing, readdir(folder = opendir(".")), closedir(folder));
    HAZARD(link_in_proc, readlink("/proc/self", text, sizeof text));
    HAZARD(stream_in_proc, fclose(fopen("/dev/fd/../stat", "r")));
    HAZARD(descriptor_in_proc, close(open("/proc/self/stat", O_RDONLY)));
    HAZARD(changed_file, held = open("CMakeLists.txt", O_RDONLY));
    usleep(10000);
    is_mutated = unchecked(2, 3) + also_unchecked(2, 3) != 10;
    /* This one may be forked, but not once an earlier fork has changed the file. */
    if (held >= 0) return (read(held, text, 1) == 1 && !truncate("CMakeLists.txt", 0)) ? 0 : note_a_fork(hazard);
    /* With no hazard there is a fork. It fails, and no real run does. */
    return note_a_fork(hazard) && is_mutated;
}
