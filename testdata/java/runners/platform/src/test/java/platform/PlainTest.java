package platform;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class PlainTest {
    @Test void plain() { assertEquals(2, Marks.plain(1)); }

    @Test @Tag("slow") void slow() { assertEquals(2, Marks.slow(1)); }

    @Test void filtered() { assertEquals(2, Marks.filtered(1)); }

    @Test @Disabled("a configuration parameter overrides this") void reenabled() { assertEquals(2, Marks.reenabled(1)); }

    @Nested class Inner {
        @Test void nested() { assertEquals(2, Marks.nested(1)); }
    }
}

class OtherTest {
    @Test void other() { assertEquals(2, Marks.other(1)); }
}

class ExcludedChecks {
    @Nested class Inner {
        @Test void excluded() { assertEquals(2, Marks.excluded(1)); }
    }
}
