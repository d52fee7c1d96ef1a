/* Each hazard begins before the sites run, and is checked after them. A fork in between would fail that check, which
 * counts only with a mutant on, so that an unmutated fork does not give the hazard away. */

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int unchecked(int, int), also_unchecked(int, int);

static volatile int is_over;
static void *wait_for_the_end(void *nothing) { while (!is_over) usleep(1000); is_over = 2; return nothing; }
static int has_answered(void) { is_over = 1; for (int waits = 0; is_over == 1 && waits < 2000; waits++) usleep(1000); return is_over == 2; }
static int is_mutated;
static void sites(void) { usleep(10000), is_mutated = unchecked(2, 3) + also_unchecked(2, 3) != 10; }
static int work(void) { for (volatile int step = 0; step < 5000000; step++) {} return 1; }

#define HAZARD(name, before, after) if (!strcmp(getenv("HAZARD"), #name)) return (before), sites(), !(after) && is_mutated

int main(void)
{
    int file, pipes[2], *shared;
    long number;
    char letter, first[32] = "", last[32] = "";
    pthread_t thread;
    sigset_t signals;
    struct itimerval timer = {{0, 0}, {1000, 0}};
    sigemptyset(&signals), sigaddset(&signals, SIGUSR1);
    HAZARD(thread, pthread_create(&thread, 0, wait_for_the_end, 0), has_answered());
    HAZARD(child, (number = fork()) || (_exit(0), 0), waitpid(number, 0, 0) == number);
    HAZARD(timer, setitimer(ITIMER_REAL, &timer, 0), alarm(0) > 0);
    HAZARD(clock, (work(), number = clock()), clock() >= number);
    HAZARD(id, number = getpid(), getpid() == number);
    HAZARD(raw_id, number = syscall(SYS_gettid), syscall(SYS_gettid) == number);
    HAZARD(signal, (sigprocmask(SIG_BLOCK, &signals, 0), raise(SIGUSR1)), !sigpending(&signals) && sigismember(&signals, SIGUSR1));
    HAZARD(written_file, file = open("out", O_WRONLY | O_CREAT, 0600), write(file, "a", 1) == 1 && read(open("out", O_RDONLY), &letter, 1) == 1);
    HAZARD(made_file, file = open("out", O_RDONLY | O_CREAT, 0600), write(open("out", O_WRONLY), "a", 1) == 1 && read(file, &letter, 1) == 1);
    HAZARD(changed_file, file = open("CMakeLists.txt", O_RDONLY), read(file, &letter, 1) == 1 && !truncate("CMakeLists.txt", 0));
    HAZARD(pipe, (pipe(pipes), write(pipes[1], "a", 1), close(pipes[1])), read(pipes[0], &letter, 1) == 1);
    HAZARD(lock, flock(file = open("CMakeLists.txt", O_RDONLY), LOCK_EX), !close(file) && !flock(open("CMakeLists.txt", O_RDONLY), LOCK_EX | LOCK_NB));
    /* Nothing shows this one beforehand. Only an unmutated fork does, by failing too. */
    HAZARD(unseen, readlink("/proc/self", first, 31), (is_mutated = 1, readlink("/proc/self", last, 31), !strcmp(first, last)));
    HAZARD(shared_memory, shared = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), ++*shared == 1);
    return 2;
}
