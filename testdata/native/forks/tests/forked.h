#include <stdio.h>
#include <unistd.h>

/* Says whether this process has run no program since a fork. If so, it also writes `what` to descriptor 9. */
static int note_a_fork(const char *what)
{
    unsigned flags = 0;
    FILE *status = fopen("/proc/self/stat", "r");
    int is_a_fork = fscanf(status, "%*d %*s %*c %*d %*d %*d %*d %*d %u", &flags) == 1 && flags & 0x40;
    fclose(status);
    return is_a_fork && dprintf(9, "%s\n", what);
}
