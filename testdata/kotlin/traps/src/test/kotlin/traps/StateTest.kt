package traps

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test

private object Settings {
    var level = 0
    val greeting by lazy { "level $level" }
}

private class Counter {
    companion object {
        var made = 0
    }
}

private var reminder: Job? = null

/** Kotlin's own ways to keep state. Methods run in the order of their names. */
class StateTest {
    @Test fun `a restores an object`() {
        Settings.level = 1
        Settings.level = 0
    }

    @Test fun `b waits for a coroutine`() = runBlocking { launch { delay(1) }.join() }

    @Test fun `c changes an object`() {
        Settings.level = 2
    }

    @Test fun `d changes a companion`() {
        Counter.made = 1
    }

    @Test fun `e fills a lazy value`() = assertEquals("level 2", Settings.greeting)

    @Test fun `f reads the lazy value`() = assertEquals("level 2", Settings.greeting)

    @Test fun `g leaves a delayed coroutine`() {
        reminder = CoroutineScope(Dispatchers.Unconfined).launch { delay(600_000) }
    }

    @Test fun `h cancels it`() = runBlocking {
        reminder?.cancelAndJoin()
        reminder = null
    }
}
