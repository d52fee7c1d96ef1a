import io.kotest.core.spec.style.FunSpec
import io.kotest.matchers.shouldBe

class SpecifiedSpec : FunSpec({
    context("numbers") {
        test("double") { specified(4) shouldBe 8 }
        test("stay") { specifiedLoosely(4) shouldBe 4 }
    }
})
