actual fun platform(): Int = 1 + 2
