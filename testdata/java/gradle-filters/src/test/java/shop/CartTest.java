package shop;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class CartTest {
    @Test void addsOuter() { assert Cart.outer(1) == 2; }
    @Test void removes() { assert Cart.unchosen(1) == 2; }

    @Nested class Inner {
        @Test void addsInner() { assert Cart.inner(1) == 2; }
    }
}

class OtherTest {
    @Test void Empty() { assert Cart.other(1) == 2; }
}
