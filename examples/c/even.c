#include <stdio.h>
#include <stdlib.h>

int is_odd(long number);

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: even NUMBER\n", stderr);
        return 2;
    }
    puts(is_odd(atol(argv[1])) ? "odd" : "even");
    return 0;
}
