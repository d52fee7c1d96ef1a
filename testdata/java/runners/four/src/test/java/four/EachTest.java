package four;

import java.util.List;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** The name of its case differs in each run. */
@RunWith(Parameterized.class)
public class EachTest {
    public EachTest(Long ignored) {}

    @Parameterized.Parameters(name = "{0}")
    public static List<Object[]> cases() { return List.<Object[]>of(new Object[] {System.nanoTime()}); }

    @org.junit.Test public void each() { org.junit.Assert.assertEquals(2, Marks.each(1)); }
}
