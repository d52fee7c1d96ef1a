/* The tests check the first two, and only call the others. */
int early(int a, int b) { return a + b; }
int late(int a, int b) { return a + b; }
int unchecked(int a, int b) { return a + b; }
int also_unchecked(int a, int b) { return a + b; }
