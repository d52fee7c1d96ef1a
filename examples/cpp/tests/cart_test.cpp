#include "cart.hpp"

#include <stdexcept>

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

TEST(Cart, RefusesANegativeQuantity)
{
    Cart cart;
    EXPECT_THROW(cart.add(500, -1), std::invalid_argument);
}
