/* A function whose name starts with `same` has a mutant that never changes a value in the tests. In each of the others,
 * the mutant looks like that, and is not. Every line holds a comment with the start of that mutant's description. */

int calls;
static int counted(int value) { calls++; return value; } // nomut

int same_comparison(int a, int b) { return a < b; } // < becomes
int same_float_comparison(double a, double b) { return a < b; } // < becomes
int same_sum(int a, int b) { return a + b; } // + becomes
int same_product(int a, int b) { return a * b; } // * becomes
int same_shift(int a, int b) { return a << b; } // << becomes
int same_bits(int a, int b) { return a & b; } // & becomes
int same_assignment(int a, int b) { return a += b; } // += becomes
int same_logic(int a, int b) { return a && b; } // && becomes
int same_negation(int a) { return -a; } // the - of
int same_condition(const int *a) { return a && *a ? a[1] : calls; } // a && *a is always
int same_result(const int *a) { return *a; } // 0 is returned

int differs_once(int a, int b) { return a < b; } // < becomes
int differs_late(int a, int b) { return a < b; } // < becomes
int differs_unsigned(int a, unsigned b) { return a < b; } // < becomes
double negative_zero(double a, double b) { return a + b; } // + becomes
double returns_negative_zero(double a) { return a; } // 0 is returned
int zero_by_zero(int a, int b) { return a * b; } // * becomes
int would_overflow(int a, int b) { return a + b; } // + becomes
int would_read_null(const int *a) { return a && *a; } // && becomes
int condition_with_a_call(int a) { return counted(a) ? a : calls; } // counted(a) is always
int result_with_a_step(int *a) { return (*a)++; } // 0 is returned
int logic_with_a_call(int a) { return a && counted(a); } // && becomes
int raises_a_flag(double a, double b) { return a < b ? calls : 0; } // a < b is always
int reads_a_device(volatile int *a) { return *a; } // 0 is returned
int crashes_as_expected(const int *a) { return *a; } // 0 is returned

/* These two run so often that the trace stops watching them, and they go on as their plain copies if they have one. */
int keeps_its_variable(int step) { static int sum; return sum += step; } // += becomes
int jumps_to_a_label(int a) { goto end; end: return a + a; } // + becomes
