package core

import org.junit.Assert.assertEquals
import org.junit.Test
import org.junit.runner.RunWith
import org.junit.runners.Parameterized

@RunWith(Parameterized::class)
class CoreTest(private val n: Int) {
    @Test fun doubles() = assertEquals(2 * n, parameterised(n))

    @Test fun internal() = assertEquals(2 * n, hidden(n))

    companion object {
        @JvmStatic @Parameterized.Parameters fun numbers() = listOf(0, 4)
    }
}

// Surefire does not pick up a class with this name.
class Draft {
    @Test fun fails() = assertEquals(0, unchecked(1))
}
