package core

fun parameterised(n: Int): Int = "größe 🍵".let { n + n }

internal fun hidden(n: Int): Int = n * 2

fun checkedElsewhere(n: Int): Int = n * 3

fun unchecked(n: Int): Int = n + 1

fun doesNotCompile(texts: List<String>): String = "🍵".let { texts[0] + texts[1] }
