package checks

import core.*
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test

class ElsewhereTest {
    @Test fun `has the settings of its plugin`() {
        unchecked(1)
        assertEquals("north € corner shop", "${System.getProperty("shop.region")} ${System.getProperty("shop.currency")} ${System.getenv("SHOP_NAME")}")
    }

    @Test fun triples() = assertEquals(9, checkedElsewhere(3))

    @Test @Tag("broken") fun tagged() = assertEquals(0, unchecked(1))
}
