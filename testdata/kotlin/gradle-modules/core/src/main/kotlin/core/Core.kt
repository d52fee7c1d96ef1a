package core

fun callsJava(n: Int): Int = n * Rates.standard()

fun parameterised(n: Int): Int = n + n

inline fun inlined(n: Int, next: (Int) -> Int): Int = next(n * 2)

class Outbox {
    fun send(text: String): Int = text.length
}

fun mocked(outbox: Outbox) {
    outbox.send("hello")
}

suspend fun suspending(next: suspend () -> Int): Int = next() + 1

fun onlyInExcludedTests(n: Int): Int = n + 1

fun unchecked(n: Int): Int = n + 1
