package checks

import core.*
import io.mockk.mockk
import io.mockk.verify
import java.io.File
import kotlinx.coroutines.delay
import kotlinx.coroutines.test.runTest
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Nested
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource

class CoreTest {
    @Test fun `has the settings of its task`() {
        unchecked(1)
        assertEquals("north EUR checks", "${System.getenv("SHOP_REGION")} ${System.getProperty("shop.currency")} ${File("").absoluteFile.name}")
    }

    @Test fun java() = assertEquals(9, callsJava(3))

    @ParameterizedTest @ValueSource(ints = [0, 4]) fun doubles(n: Int) = assertEquals(2 * n, parameterised(n))

    @Nested inner class Inner {
        @Test fun inline() = assertEquals(8, inlined(4) { it })
    }

    @Test fun mock() {
        val outbox = mockk<Outbox>(relaxed = true)
        mocked(outbox)
        verify { outbox.send("hello") }
    }

    @Test fun coroutine() = runTest { assertEquals(3, suspending { delay(60_000); 2 }) }

    @Test @Tag("broken") fun tagged() = assertEquals(0, onlyInExcludedTests(1))

    @Test fun filteredOut() = assertEquals(0, onlyInExcludedTests(1))
}
