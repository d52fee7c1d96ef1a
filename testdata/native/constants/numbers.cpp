#include "numbers.hpp"

namespace signs {
static const char separator = ';'; // caught warm
constexpr double below = -1.5; // caught warm
}
static const int unchecked = 6; // missed warm
static const int unused = 7; // uncovered trace
static const int bound = 2; // caught compiled
static const int referred_to = 8; // caught compiled
static const int in_another = 9; // caught compiled
static const int derived = in_another;
static const int in_braces = 128; // missed compiled
static const int label = 10; // unviable compiled
static const bool has_more = false; // unviable compiled

static int table[bound];
enum { eleven = 11, size_of_two = 2 * sizeof(int) };
void never_defined();

static int kind(char) { return 'c'; }
static int kind(int) { return 'i'; }
static bool are_equal(double first, double second) { return first == second; }
static bool is_the_same(const int &first, const int &second) { return &first == &second && first == '\b'; }

bool is_right()
{
    const int local = 12; // caught warm
    int ignored = unchecked;
    signed char small[] = {static_cast<signed char>(ignored), -in_braces};
    switch (ignored) { case label: case eleven: ignored = small[ignored > 0]; }
    if (has_more) never_defined();
    return [] { return local; }() == '\f' && are_equal(signs::separator, ';') && kind(signs::separator) == 'c'
        && are_equal(signs::below, -1.5) && are_equal(Limits::most, 5)
        && sizeof table == size_of_two && is_the_same(referred_to, referred_to) && derived == '\t';
}
