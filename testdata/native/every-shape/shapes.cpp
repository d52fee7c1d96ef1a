// Every encoding that only C++ needs. No mutant of it has undefined behaviour.
extern "C" int printf(const char *, ...);

static void say(int value) { printf("int %d ", value); } // nomut
static void say(char value) { printf("char %d ", value); } // nomut
static void say(bool value) { printf("bool %d ", value); } // nomut
static void say(const void *value) { printf("pointer %d ", !value); } // nomut

struct Money {
    int cents = 4;
    Money() = default;
    explicit Money(int own) : cents(own * 2) {}
    Money(const Money &other) : cents(other.cents) { printf("copy "); } // nomut
    explicit operator bool() const { return cents > 5; }
    Money operator+(const Money &other) const { return Money(cents + other.cents); }
    Money operator-(const Money &) const { return Money(); }
    Money operator*(int) const { return Money(); }
    long operator/(int) const { return cents; }
    bool operator==(const Money &other) const { return cents == other.cents; }
};

template <int N> struct Fixed { char bytes[N + 1]; static int size() { return N + 1; } };
template <class T> static T twice(T value) { return value + value; }
template <class... T> static void say_all(T... values) { (say(values + 1), ...); }
struct Plain { int size = 2; };
constexpr Plain plain{}; // nomut
static auto deduced(int value) { return value - 1; }
static int line(int own = __builtin_LINE()) { return own; } // nomut
int main(int count, char **)
{
    char letter = 'a';
    const char letters[] = {1, 2};
    Money money(count), other;
    say(-letter);
    say((money + other).cents);
    say((money * 2).cents);
    say(money == other);
    if (money) say(!count);
    if (int copy = count; not (copy < 1) and other.cents) say(letter);
    if constexpr (1 + 1 == 2) say(static_cast<void *>(0));
    for (char each : letters) say(each);
    say(Fixed<1 + 2>::size());
    say(twice(count));
    say(twice(money).cents);
    say_all(count, letter);
    say([&](int more) { return (count += more) - deduced(more); }(3));
    say(noexcept(Plain()));
    const int &negated = -count;
    count = 7; // nomut
    say(negated);
    say(line() +
        line());
    printf(R"(%d
#define raw
)", __LINE__);
}
