package audiences;

import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class OverflowTest {
    @Test void hidesAnOverflow() {
        boolean hasEnded = true;
        try {
            Recursion.unnamed(9_001);
        } catch (Throwable hidden) {
            hasEnded = false;
        }
        assertTrue(hasEnded);
    }
}
