#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

extern "C" int add(int, int), half(int, int);

TEST_CASE("halves") { half(4, 2); }
TEST_CASE("adds, [with] care") { CHECK(add(2, 3) == 5); }
