#include "cart.hpp"

#include <stdexcept>

void Cart::add(int cents, int quantity)
{
    if (quantity <= 0) {
        throw std::invalid_argument("the quantity must be positive");
    }
    lines.push_back({cents, quantity});
}

int Cart::subtotal() const
{
    int sum = 0;
    for (const Line &line : lines) {
        sum += line.cents * line.quantity;
    }
    return sum;
}

int Cart::total() const
{
    const int shipping = subtotal() >= 5000 ? 0 : 499;
    return subtotal() + shipping;
}
