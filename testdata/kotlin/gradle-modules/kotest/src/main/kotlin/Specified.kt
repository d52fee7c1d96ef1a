fun specified(n: Int): Int = n * 2

fun specifiedLoosely(n: Int): Int = n * 1
