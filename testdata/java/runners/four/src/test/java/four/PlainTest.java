package four;

import static org.junit.Assert.assertEquals;

import org.junit.Ignore;
import org.junit.Test;
import org.junit.experimental.categories.Category;

public class PlainTest {
    @Test public void plain() {
        org.junit.Assume.assumeTrue(new java.io.File(System.getProperty("service", ".")).exists());
        assertEquals("first", System.getProperty("stage"));
        assert Marks.plain(1) == 2;
    }

    @Test @Category(Slow.class) public void slow() { assertEquals(2, Marks.slow(1)); }

    @Test @Ignore public void ignored() { assertEquals(2, Marks.ignored(1)); }
}
