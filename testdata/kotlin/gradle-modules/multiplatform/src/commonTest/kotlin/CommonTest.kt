import kotlin.test.Test
import kotlin.test.assertEquals

class CommonTest {
    @Test fun triples() = assertEquals(9, common(3))

    @Test fun hasItsOwnProcess() = assertEquals(0, visits++)
}

class OtherTest {
    @Test fun hasItsOwnProcess() = assertEquals(0, visits++)
}
