package traps

import java.io.File
import java.net.InetAddress
import java.net.ServerSocket
import java.security.Security
import kotlin.concurrent.thread
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Assertions.assertTrue
import org.junit.jupiter.api.BeforeAll
import org.junit.jupiter.api.Test

private var prepared = false
private var runs = 0

// Methods run in the order of their names.
class TrapsTest {
    @Test fun `a runs code and checks nothing`() {
        LoadTime.limit
        cached(3)
        changesState("x")
        changesLibraryState()
        prepared = true
    }

    @Test fun `load time`() = assertEquals(42, LoadTime.limit)

    @Test fun cache() = assertEquals(9, cached(3))

    @Test fun state() = assertTrue("x" in registered)

    @Test fun `library state`() = assertEquals("yes", Security.getProperty("traps.seen"))

    @Test fun `smart cast`() = assertEquals(2, needsSmartCast("ab"))

    @Test fun operator() = assertEquals(0, doesNotCompile(listOf(Day(1), Day(1))))

    @Test fun `child process`() {
        val java = File(System.getProperty("java.home"), "bin/java").path
        val child = ProcessBuilder(java, "-cp", System.getProperty("program.path"), "traps.TrapsKt")
        child.environment().clear()
        assertEquals("42", child.start().inputStream.reader().readText())
    }

    @Test fun `other thread`() {
        var result = 0
        thread { result = inThread(4) }.join()
        assertEquals(16, result)
    }

    @Test fun inline() = assertEquals(25, copiedIntoTests(5) { it })

    @Test fun constant() = assertEquals(60, CONSTANT)

    @Limit(IN_ANNOTATION) class Marked

    @Test fun annotation() = assertEquals(70, Marked::class.java.getAnnotation(Limit::class.java).value)

    @Test fun poison() {
        poisons()
        afterPoison(1)
        assertTrue(open.isEmpty())
    }

    @Test fun predecessor() {
        needsPredecessor(1)
        assertTrue(prepared)
    }

    @Test fun port() = ServerSocket(System.getenv("TRAPS_PORT").toInt(), 1, InetAddress.getLoopbackAddress()).use {
        behindPort(1)
        behindSamePort(1)
        Thread.sleep(200)
    }

    @Test fun loop() = endless(ArrayDeque(listOf(1, 2)))

    @Test fun slower() = assertEquals(14930352, onlySlower(35, LongArray(36)))

    @Test fun once() = assertEquals(8, testedOnce(4) * ++runs)

    @Test fun flaky() {
        testedFlakily(1)
        val coin = File(System.getenv("TRAPS_COIN"))
        coin.appendText(".")
        assertEquals(1, coin.length() % 2)
    }

    @Test fun exit() = exits(4)

    @Test fun memory() = assertTrue(exhaustsMemory() > 0)
}

class FixtureTest {
    @Test fun `first checks nothing`() {}

    @Test fun second() = assertEquals(9, rate)

    companion object {
        private var rate = 0

        @JvmStatic @BeforeAll fun prepare() {
            rate = inFixture(3)
        }
    }
}
