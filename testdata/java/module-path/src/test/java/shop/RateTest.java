package shop;

class RateTest {
    @org.junit.jupiter.api.Test void adds() {
        Rate.unchecked(1);
        org.junit.jupiter.api.Assertions.assertEquals(6, Rate.total(3));
    }
}
