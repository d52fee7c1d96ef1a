#include <fenv.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

extern int calls;
typedef int Unary(int), Binary(int, int), Reader(const int *), Comparison(double, double), Nullary(void);
Binary same_comparison, same_sum, same_product, same_shift, same_bits, same_assignment, same_logic, differs_once,
    differs_late, zero_by_zero, would_overflow, overloaded_sign;
Unary same_negation, condition_with_a_call, logic_with_a_call, converted, keeps_its_variable, jumps_to_a_label;
Reader same_condition, same_result, would_read_null, crashes_as_expected;
Comparison same_float_comparison, raises_a_flag;
Nullary through_a_box, constructs_a_variable;
int differs_unsigned(int, unsigned), result_with_a_step(int *), reads_a_device(volatile int *);
double negative_zero(double, double), returns_negative_zero(double);

#define CHECK(truth) if (!(truth)) return 1
#define COUNTS(call) (calls = 0, call, calls == 1)

static sigjmp_buf recovery;
static int *page, faults;
static void recover(int signal) { siglongjmp(recovery, signal); }
static void allow(int signal) { faults += signal == SIGSEGV; mprotect(page, 4096, PROT_READ); }

int main(void)
{
    int zero = 0, stepped = 0;
    same_comparison(1, 2), same_comparison(2, 1), same_float_comparison(NAN, NAN), same_sum(INT_MIN, 0);
    same_product(7, 1), same_product(0, 3), same_shift(3, 0), same_bits(6, 6), same_assignment(4, 0), same_logic(1, 2);
    same_negation(0), same_condition(0), same_condition(&zero), same_result(&zero), through_a_box();

    CHECK(differs_once(1, 2) && !differs_once(2, 2) && differs_once(1, 2));
    for (int a = 0; a <= 1500000; a++) CHECK(differs_late(a, 1500000) == (a < 1500000));
    CHECK(!differs_unsigned(-1, UINT_MAX));
    CHECK(!signbit(negative_zero(-0.0, 0.0)) && signbit(returns_negative_zero(-0.0)));
    zero_by_zero(0, 0), would_overflow(INT_MAX, -1), would_read_null(0);
    CHECK(COUNTS(condition_with_a_call(0)) && COUNTS(logic_with_a_call(1)));
    CHECK((result_with_a_step(&stepped), stepped == 1));
    CHECK((feclearexcept(FE_ALL_EXCEPT), raises_a_flag(NAN, 1), fetestexcept(FE_INVALID)));
    CHECK(overloaded_sign(1, 1) == 1 && COUNTS(converted(0)) && COUNTS(constructs_a_variable()));
    for (int a = 1; a < 50000; a++) CHECK(keeps_its_variable(1) == a && jumps_to_a_label(a) == 2 * a);

    page = mmap(0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, recover);
    CHECK(sigsetjmp(recovery, 1) || (crashes_as_expected(page), 0));
    signal(SIGSEGV, allow);
    CHECK((reads_a_device(page), faults == 1));
    return 0;
}
