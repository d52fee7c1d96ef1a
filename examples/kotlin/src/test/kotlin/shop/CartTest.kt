package shop

import kotlin.test.Test
import kotlin.test.assertEquals

// These tests run every line, and still leave gaps for Mutandis to find.
class CartTest {
    private fun cartOf(price: Int, quantity: Int) = Cart().apply { add("tea", price, quantity) }

    @Test
    fun `a small order pays for shipping`() {
        assertEquals(1290, cartOf(400, 2).total(null))
    }

    @Test
    fun `a large order ships free`() {
        assertEquals(9000, cartOf(9000, 1).total(null))
    }

    @Test
    fun `a coupon comes off the goods`() {
        assertEquals(1390, cartOf(500, 2).total(Coupon(10)))
    }
}
