package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;

// These tests run every line, and still leave gaps for Mutandis to find.
class CartTest {
    private static Cart cartOf(int price, int quantity) {
        Cart cart = new Cart();
        cart.add("tea", price, quantity);
        return cart;
    }

    @Test
    void aSmallOrderPaysForShipping() {
        assertEquals(1290, cartOf(400, 2).total(0));
    }

    @Test
    void aLargeOrderShipsFree() {
        assertEquals(9000, cartOf(9000, 1).total(0));
    }

    @Test
    void aDiscountComesOffTheGoods() {
        assertEquals(1390, cartOf(500, 2).total(10));
    }

    @Test
    void aQuantityCannotBeNegative() {
        assertThrows(IllegalArgumentException.class, () -> cartOf(500, -1));
    }
}
