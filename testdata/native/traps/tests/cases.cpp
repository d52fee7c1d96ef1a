#include <gtest/gtest.h>

#include <thread>

extern "C" {
extern int constant, entry, loaded, state;
int cached(int, int), in_fixture(int, int), needs_predecessor(int, int), in_thread(int, int), crashes(int *, long);
void changes_state(int, int);
}

TEST(Load, Values) { EXPECT_TRUE(constant == 5 && entry == 5 && loaded == 5); }

TEST(Cache, Fills) { cached(2, 3); }
TEST(Cache, Checks) { EXPECT_EQ(cached(5, 0), 5); }

struct Shared : testing::Test {
    static inline int value;
    static void SetUpTestSuite() { value = in_fixture(2, 3); }
};
TEST_F(Shared, First) {}
TEST_F(Shared, Second) { EXPECT_EQ(value, 5); }

TEST(State, Changes) { changes_state(2, 3); }
TEST(State, Checks) { EXPECT_EQ(state, 5); }

static bool is_prepared;
TEST(Order, Prepares) { is_prepared = true; }
TEST(Order, Needs)
{
    needs_predecessor(2, 3);
    EXPECT_TRUE(is_prepared);
}

TEST(Thread, Runs)
{
    std::thread([] { EXPECT_EQ(in_thread(2, 3), 5); }).join();
}

TEST(Memory, Reads) { EXPECT_EQ(crashes(&constant, 1L << 50), constant); }
