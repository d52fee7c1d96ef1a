/* It passes only if each fork finds the output, the files and the offsets that a real run would. */

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "forked.h"

int early(int, int), late(int, int), unchecked(int, int), also_unchecked(int, int);

static int append(void)
{
    int file = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600), length = write(file, ".", 1) < 0 ? 0 : lseek(file, 0, SEEK_CUR);
    return close(file) ? 0 : length;
}

int main(void)
{
    char letters[3] = "";
    int input = open("../CMakeLists.txt", O_RDONLY), is_right = append() == 1 && read(input, letters, 1) == 1;
    puts("begun"), fflush(stdout), usleep(100000);
    unchecked(2, 3);
    is_right &= early(2, 3) == 5 && append() == 2;
    usleep(10000);
    also_unchecked(2, 3);
    is_right &= late(2, 3) == 5 && append() == 3 && read(input, letters + 1, 1) == 1 && !strcmp(letters, "cm");
    note_a_fork(is_right ? "passed" : "failed");
    puts(is_right ? "ended" : "wrong");
    return 0;
}
