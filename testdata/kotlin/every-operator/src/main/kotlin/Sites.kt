// Sites that are easy to weave wrongly. The tests notice every default mutant.

const val MINUTE: Long = 60 * 1000
const val UNIT = "ms"

val smallest: Byte = -128

fun delay(minutes: Int) = "${minutes * MINUTE} $UNIT"

fun <T> joined(front: List<T>, back: List<T>) = front + back

fun size(value: Any?): Int {
    if (value !is String) return -1
    return value.length
}

fun isWord(text: String?) = text != null && text.isNotEmpty()

fun inside(n: Int, low: Int, high: Int) = n >= low && // Inclusive.
    !(n > high)

fun orDefault(n: Int?) = n ?: 7

fun shout(text: StringBuilder?) {
    text!!.append('!')
}

fun ends(words: List<String>) = words
    .filter {
        val trimmed = it.trim()
        trimmed.any(Char::isLetter)
    }
    .first()

fun sumOfOdd(numbers: List<Int>, into: IntArray) {
    numbers.forEach {
        if (it % 2 == 0) return@forEach
        into[0] += it
    }
}

fun rowsWithout(bad: Int, rows: List<List<Int>>): Int {
    var count = 0
    rows@ for (row in rows) {
        for (cell in row) if (cell == bad) continue@rows
        count++
    }
    return count
}

class Loaded(private val wanted: Int) {
    init {
        load()
    }

    var size = 0
        private set

    private fun load() {
        size = wanted
    }
}

enum class Sign { PLUS, MINUS }

fun write(sign: Sign, out: StringBuilder) {
    when (sign) {
        Sign.PLUS -> out.append(sign)
        Sign.MINUS -> {
            out.append(sign.ordinal)
        }
    }
}

fun name(n: Int) = when (n) {
    0 -> "none"
    else -> throw IllegalArgumentException()
}

fun grade(n: Int, pass: Int) = when {
    n < pass -> false
    else -> true
}
