#include <stdio.h>

static int run_by_the_build(int a, int b) { return a + b; }

int main(void) { return printf("int entry = %d;\n", run_by_the_build(2, 3)) < 0; }
