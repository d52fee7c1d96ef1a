#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

extern "C" int add(int, int), half(int, int), unused(int, int);

TEST_CASE("halves") { half(4, 2); }
TEST_CASE("adds, [with] care") { half(4, 2); CHECK(add(2, 3) == 5); }
TEST_CASE("is skipped" * doctest::skip()) { CHECK(unused(3, 2) == 1); }
