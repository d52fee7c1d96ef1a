/* The first four loops never end. All others end after a while, though most are in an exact cycle until then. */

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { A_WHILE = 250000 };
static const struct itimerval after_a_while = {{0, 0}, {0, A_WHILE}};
static volatile int is_over;
static pid_t child;

static void end_it(int signal) { is_over = 1; }
static void end_the_child(int signal) { kill(child, SIGKILL); }
static void *end_it_later(void *nothing) { usleep(A_WHILE), is_over = 1; return nothing; }
static void spin(void) { while (!is_over) {} }
static void spin_in_a_child(void) { if (!(child = fork())) spin(); }
static void signal_later(pid_t process) { usleep(A_WHILE), kill(process, SIGUSR1), _exit(0); }

/* Returns in this process, and in a new one whose parent has ended. */
static int is_an_orphan(void)
{
    if (fork()) return wait(0), 0;
    if (fork()) _exit(0);
    return 1;
}

static void use_the_library(void)
{
    for (char text[100] = "word"; strlen(text) * 0.5 > 1;) {
        struct { long numbers[40]; } zeros = {0};
        free(strdup(text));
    }
}

/* At the end of each iteration, only the register of the count has changed. */
static void count_in_a_vector_register(void)
{
    __asm__ volatile("movq %0, %%xmm0; pcmpeqd %%xmm1, %%xmm1; 1: paddq %%xmm1, %%xmm0; movq %%xmm0, %%rax; test %%rax, %%rax;"
                     "mov $0, %%eax; setnz %%al; test %%al, %%al; jnz 1b" : : "r"(800000000L) : "rax", "xmm0", "xmm1", "cc");
}

static void wait_for_the_time_stamp(void)
{
    __asm__ volatile("1: rdtsc; shrd $29, %%edx, %%eax; sub %0, %%eax; cmp $2, %%eax; mov $0, %%eax; mov $0, %%edx; jb 1b"
                     : : "r"((unsigned)(__builtin_ia32_rdtsc() >> 29)) : "rax", "rdx", "cc");
}

static long coarse_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void set_a_posix_timer(void)
{
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, 0, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 0}, {0, A_WHILE * 1000}}, 0);
}

#define LOOP(name, ...) { int name(int, int); if (name(2, 3) != 5) { __VA_ARGS__; } }

int main(int count, char **arguments)
{
    pid_t self = getpid();
    pthread_t thread;
    if (count > 1) spin();
    signal(SIGALRM, end_it), signal(SIGVTALRM, end_it), signal(SIGXCPU, end_it), signal(SIGUSR1, end_it);
    LOOP(spins, spin())
    LOOP(wraps_around, for (unsigned char byte = 0; byte < 256; byte += 8) {})
    LOOP(calls_the_library, use_the_library())
    LOOP(spins_in_a_child, spin_in_a_child(), wait(0))

    LOOP(counts, for (clock_t end = clock() + A_WHILE; clock() < end;) for (long step = 0; step < 200000000; step++) {})
    LOOP(counts_in_a_vector_register, count_in_a_vector_register())
    LOOP(waits_for_the_clock, for (long end = coarse_time() + A_WHILE; coarse_time() < end;) {})
    LOOP(waits_for_the_time_stamp, wait_for_the_time_stamp())
    LOOP(waits_for_alarm, ualarm(A_WHILE, 0), spin())
    LOOP(waits_for_its_processor_time, setitimer(ITIMER_VIRTUAL, &after_a_while, 0), spin())
    LOOP(waits_for_a_posix_timer, set_a_posix_timer(), spin())
    LOOP(waits_for_its_processor_limit, setrlimit(RLIMIT_CPU, &(struct rlimit){1, 100}), spin())
    LOOP(waits_for_a_thread, pthread_create(&thread, 0, end_it_later, 0), spin())
    LOOP(waits_for_a_child, if (!fork()) signal_later(self); spin(), wait(0))
    LOOP(waits_for_an_orphan, if (is_an_orphan()) signal_later(self); spin())
    LOOP(polls_a_file, if (is_an_orphan()) usleep(A_WHILE), fopen("flag", "w"), _exit(0); while (unlink("flag")) {})
    LOOP(has_a_watchdog, spin_in_a_child(), usleep(A_WHILE), end_the_child(0), wait(0))
    LOOP(has_a_parent_with_an_alarm, spin_in_a_child(), signal(SIGALRM, end_the_child), ualarm(A_WHILE, 0), wait(0))
    LOOP(runs_under_timeout, return system("timeout 0.25 ./loops spin || true"))
    return 0;
}
