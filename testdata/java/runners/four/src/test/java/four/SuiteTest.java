package four;

import org.junit.BeforeClass;
import org.junit.runner.RunWith;
import org.junit.runners.Suite;

@RunWith(Suite.class)
@Suite.SuiteClasses(Member.class)
public class SuiteTest {
    static int two;

    @BeforeClass public static void prepare() { two = 2; }
}
