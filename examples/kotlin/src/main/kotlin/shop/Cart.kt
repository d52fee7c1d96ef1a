package shop

/** Prices are in cents. */
data class Line(val product: String, val price: Int, val quantity: Int)

class Cart {
    private val lines = mutableListOf<Line>()

    fun add(product: String, price: Int, quantity: Int) {
        require(quantity > 0)
        lines.add(Line(product, price, quantity))
    }

    fun subtotal(): Int = lines.sumOf { it.price * it.quantity }

    fun total(coupon: Coupon?): Int {
        val goods = subtotal() - (coupon?.discount(subtotal()) ?: 0)
        return goods + shipping(goods)
    }
}
