package traps

import kotlin.system.exitProcess

object LoadTime {
    val limit = 40 + 2
}

private val squares = HashMap<Int, Int>()

fun cached(n: Int): Int = squares.getOrPut(n) { n * n }

fun inFixture(rate: Int): Int = rate * 3

val registered = mutableSetOf<String>()

fun changesState(name: String) {
    registered.add(name)
}

fun changesLibraryState() {
    java.security.Security.setProperty("traps.seen", "yes")
}

fun needsSmartCast(text: String?): Int {
    if (text == null) return 0
    return text.length
}

class Day(val number: Int) {
    operator fun minus(other: Day): Int = number.compareTo(other.number)
}

fun doesNotCompile(days: List<Day>): Int = days[0] - days[1]

fun main() = print(6 * 7)

fun inThread(n: Int): Int = n * 4

inline fun copiedIntoTests(n: Int, next: (Int) -> Int): Int = next(n * 5)

const val CONSTANT = 10 * 6

annotation class Limit(val value: Int)

const val IN_ANNOTATION = 10 * 7

val open = ArrayDeque<String>()

fun poisons() {
    open.addLast("door") // nomut
    open.removeLast()
}

fun afterPoison(n: Int): Int = n * 1

fun needsPredecessor(n: Int): Int = n * 1

fun behindPort(n: Int): Int = n * 1

fun behindSamePort(n: Int): Int = n * 1

fun endless(queue: ArrayDeque<Int>) {
    while (queue.any()) {
        queue.removeFirst()
    }
}

fun onlySlower(n: Int, known: LongArray): Long {
    // nomut: start
    if (n < 2) return 1
    if (known[n] != 0L) return known[n]
    val value = onlySlower(n - 1, known) + onlySlower(n - 2, known)
    // nomut: end
    known.set(n, value)
    return value
}

fun testedOnce(n: Int): Int = n * 2

fun testedFlakily(n: Int): Int = n * 1

fun exits(n: Int) {
    if (n * 2 < n) exitProcess(3) // nomut: condition
}

fun exhaustsMemory(): Int = LongArray(1_000_000 / 1_000).size

fun neverRun(n: Int): Int = n * 2
