expect fun platform(): Int

var visits = 0

fun common(n: Int): Int = n * platform()
