#include "cart.hpp"

#include <gtest/gtest.h>

TEST(Cart, SumsItsLines)
{
    Cart cart;
    cart.add(250, 2);
    cart.add(100, 1);
    EXPECT_EQ(cart.subtotal(), 600);
}

TEST(Cart, ChargesShippingOnSmallOrders)
{
    Cart cart;
    cart.add(1000, 1);
    EXPECT_EQ(cart.total(), 1499);
}

TEST(Cart, ShipsLargeOrdersFree)
{
    Cart cart;
    cart.add(6000, 1);
    EXPECT_EQ(cart.total(), 6000);
}
