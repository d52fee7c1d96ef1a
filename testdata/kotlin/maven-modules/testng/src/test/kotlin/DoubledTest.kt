import org.testng.Assert.assertEquals
import org.testng.annotations.Test

class DoubledTest {
    @Test fun doubles() = assertEquals(doubled(4), 8)
}
