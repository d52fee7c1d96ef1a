#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef int Sum(int, int);
Sum in_cleared_child, in_macro_twice, leaves_a_file, after_the_file, behind_port, behind_same_port;
Sum tested_flakily, only_printed, expected_to_fail;
const char *only_as_text(int, int);
void endless(double);
long only_longer(long, long);

static int hold_port(Sum *function)
{
    struct sockaddr_in address = {AF_INET, htons(atoi(getenv("TRAPS_PORT"))), {htonl(INADDR_LOOPBACK)}};
    if (bind(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address)) {
        perror("bind");
        return 1;
    }
    function(2, 3);
    return usleep(10000);
}

/* It fails the first time, and then at every third try. */
static int toss(void)
{
    struct stat before;
    FILE *coin = fopen(getenv("TRAPS_COIN"), "a");
    fstat(fileno(coin), &before);
    fputc('x', coin);
    tested_flakily(2, 3);
    return before.st_size % 3 == 0;
}

static int use_fixed_path(void)
{
    FILE *file = fopen(FIXED, "wx");
    after_the_file(2, 3);
    return !file || leaves_a_file(2, 3) != 5 || remove("fixed");
}

int main(int count, char **names)
{
#define IS(name) !strcmp(names[count - 1], name)
    if (IS("child")) return in_cleared_child(2, 3) != 5;
    if (IS("macros")) return in_macro_twice(2, 3) != 10 || strcmp(only_as_text(2, 3), "a + b");
    if (IS("files")) return use_fixed_path();
    if (IS("port")) return hold_port(behind_port);
    if (IS("other_port")) return hold_port(behind_same_port);
    if (IS("loops")) return endless(1), only_longer(5000001, 5000000) < 1;
    if (IS("flaky")) return toss();
    if (IS("prints")) return printf("sum is %d\n", only_printed(2, 3)) < 0;
    return expected_to_fail(2, 3) == 5;
}
