fun doubled(n: Int): Int = n * 2
