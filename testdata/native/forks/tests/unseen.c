/* Each of these asks for the id of the process in a way that no preloaded library sees. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/syscall.h>

__attribute__((constructor)) static void ask(void)
{
#if defined BY_NAME
    ((int (*)(void))dlsym(dlopen("libc.so.6", RTLD_LAZY), "getpid"))();
#elif defined __x86_64__
    long number = SYS_getpid;
    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11");
#else
    __asm__ volatile("mov x8, %0; svc 0" : : "i"(SYS_getpid) : "x0", "x8");
#endif
}
