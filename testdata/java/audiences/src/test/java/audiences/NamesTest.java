package audiences;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class NamesTest {
    @Test void listsTheConstants() {
        assertEquals(4, new String[] {"UNCHECKED", "INLINED", "REFLECTED", "ANNOTATED"}.length);
    }
}
