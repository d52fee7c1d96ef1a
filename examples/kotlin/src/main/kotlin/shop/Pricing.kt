package shop

const val FREE_SHIPPING_FROM = 5000

fun shipping(goods: Int): Int = if (goods >= FREE_SHIPPING_FROM) 0 else 490

class Coupon(private val percent: Int) {
    fun discount(amount: Int): Int = amount * percent / 100
}
