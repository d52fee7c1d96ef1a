fun provided(n: Int): Int = n * 2
