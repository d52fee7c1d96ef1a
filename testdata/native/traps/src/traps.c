#include <stdio.h>
#include <stdlib.h>

#define TWICE(x) ((x) + (x))
#define TEXT(x) ((void)(x), #x)

int constant = 2 + 3;
int loaded, state;

__attribute__((constructor)) static void before_main(void) { loaded = atoi("2") + 3; }

int cached(int a, int b)
{
    static int known;
    if (!known) known = a + b;
    return known;
}

int in_fixture(int a, int b) { return a + b; }
void changes_state(int a, int b) { state = a + b; }
int needs_predecessor(int a, int b) { return a + b; }
int in_thread(int a, int b) { return a + b; }
int crashes(int *at, long far) { return at[far - far]; }
int in_cleared_child(int a, int b) { return a + b; }
int in_macro_twice(int a, int b) { return TWICE(a + b); }
const char *only_as_text(int a, int b) { return TEXT(a + b); }
int leaves_a_file(int a, int b) { return a + b; }
int after_the_file(int a, int b) { return a + b; }
int behind_port(int a, int b) { return a + b; }
int behind_same_port(int a, int b) { return a + b; }

void endless(double step)
{
    double at = 0;
    do at = at + step;
    while ((at >= 3) == 0);
}

long only_longer(long a, long b)
{
    long laps = 0, limit = a - b;
    while (laps < limit) laps++;
    return laps;
}

int tested_flakily(int a, int b) { return a + b; }
int only_printed(int a, int b) { return a + b; }
int expected_to_fail(int a, int b) { return a + b; }
int never_run(int a, int b) { return a + b; }
