import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith

class SitesTest {
    @Test fun constants() = assertEquals("120000 ms -128", "${delay(2)} $smallest")

    @Test fun lists() = assertEquals(listOf(1, 2), joined(listOf(1), listOf(2)))

    @Test fun casts() = assertEquals(listOf(2, -1), listOf(size("ab"), size(1)))

    @Test fun words() = assertEquals(listOf(true, false), listOf(isWord("a"), isWord(null)))

    @Test fun bounds() = assertEquals(listOf(false, true, true, false), (0..3).map { inside(it, 1, 2) })

    @Test fun fallback() = assertEquals(7, orDefault(null))

    @Test fun assertion() {
        assertEquals("!", StringBuilder().also(::shout).toString())
        assertFailsWith<NullPointerException> { shout(null) }
    }

    @Test fun chain() = assertEquals("a1", ends(listOf("1", "a1", "b")))

    @Test fun labels() {
        assertEquals(8, IntArray(1).also { sumOfOdd(listOf(3, 4, 5), it) }[0])
        assertEquals(1, rowsWithout(9, listOf(listOf(9), listOf(9), listOf(1), listOf(1, 9))))
    }

    @Test fun initialisers() = assertEquals(3, Loaded(3).size)

    @Test fun branches() {
        assertEquals("PLUS1", buildString { Sign.entries.forEach { write(it, this) } })
        assertEquals("none", name(0))
        assertFailsWith<IllegalArgumentException> { name(1) }
        assertEquals(listOf(false, true), listOf(grade(4, 5), grade(5, 5)))
    }
}
