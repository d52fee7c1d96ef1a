int add(int a, int b) { return a + b; }
int half(int a, int b) { return a / b; }
int unused(int a, int b) { return a - b; }
