"""These tests run every line, and still leave gaps for Mutandis to find."""

from shop import Cart


def test_a_small_order_pays_for_shipping():
    cart = Cart()
    cart.add(400, 2)
    assert cart.total() == 1290


def test_a_large_order_ships_free():
    cart = Cart()
    cart.add(9000)
    assert cart.total() == 9000


def test_a_discount_comes_off_the_goods():
    cart = Cart()
    cart.add(500, 2)
    assert cart.total(percent_off=10) == 1390
