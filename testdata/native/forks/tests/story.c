/* It passes only if each fork finds the output, the files and the offsets that a real run would. */

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int early(int, int), late(int, int), unchecked(int, int), also_unchecked(int, int);

static int append(void)
{
    struct stat log;
    int file = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
    return write(file, ".", 1) < 0 || fstat(file, &log) || close(file) ? 0 : (int)log.st_size;
}

int main(void)
{
    char first[32] = "", last[32] = "", letters[3] = "";
    int input = open("../CMakeLists.txt", O_RDONLY), is_right = append() == 1 && read(input, letters, 1) == 1;
    readlink("/proc/self", first, sizeof first - 1);
    puts("begun"), fflush(stdout), usleep(20000);
    unchecked(2, 3);
    is_right &= early(2, 3) == 5 && append() == 2;
    usleep(20000);
    also_unchecked(2, 3);
    is_right &= late(2, 3) == 5 && append() == 3 && read(input, letters + 1, 1) == 1 && !strcmp(letters, "cm");
    readlink("/proc/self", last, sizeof last - 1);
    /* The name of the failure shows how the program was run. */
    puts(is_right ? "ended" : strcmp(first, last) ? "[  FAILED  ] Run.Forked" : "[  FAILED  ] Run.Real");
    return 0;
}
