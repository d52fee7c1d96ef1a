#include <gtest/gtest.h>

extern "C" int add(int, int), half(int, int), unused(int, int);

TEST(Sums, Adds) { half(4, 2); EXPECT_EQ(add(2, 3), 5); }
TEST(Sums, Skips) { half(4, 2); GTEST_SKIP(); }
TEST(Sums, IsNotDISABLED_) { half(4, 2); }
TEST(Sums, DISABLED_Subtracts) { EXPECT_EQ(unused(3, 2), 1); }

struct Halves : testing::TestWithParam<int> {};
TEST_P(Halves, Number) { half(GetParam(), 2); }
INSTANTIATE_TEST_SUITE_P(Even, Halves, testing::Values(2, 4));
