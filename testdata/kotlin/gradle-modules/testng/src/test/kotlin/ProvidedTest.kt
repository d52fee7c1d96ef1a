import org.testng.Assert.assertEquals
import org.testng.annotations.DataProvider
import org.testng.annotations.Test

class ProvidedTest {
    @DataProvider fun numbers() = arrayOf(arrayOf(0, 0), arrayOf(4, 8))

    @Test(dataProvider = "numbers") fun doubles(n: Int, twice: Int) = assertEquals(provided(n), twice)

    @Test(groups = ["broken"]) fun broken() = assertEquals(provided(1), 0)
}
