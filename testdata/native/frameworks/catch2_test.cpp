#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#define SKIP()
#endif

extern "C" int add(int, int), half(int, int), unused(int, int);

TEST_CASE("halves") { half(4, 2); }
TEST_CASE("adds, [with] care") { half(4, 2); CHECK(add(2, 3) == 5); }
TEST_CASE("skips") { half(4, 2); SKIP(); }
TEST_CASE("#1 has a name that is far too long for one line of a listing, which has no more than eighty columns") { half(4, 2); }
TEST_CASE("is hidden", "[.]") { CHECK(unused(3, 2) == 1); }
