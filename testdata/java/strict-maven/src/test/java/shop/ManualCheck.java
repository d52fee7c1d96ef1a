package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class ManualCheck {
    @Test
    void excluded() {
        assertEquals(6, Charge.onlyInExcludedTests(3));
    }
}
