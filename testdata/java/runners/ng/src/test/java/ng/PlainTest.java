package ng;

import static org.testng.Assert.assertEquals;

import org.testng.annotations.BeforeClass;
import org.testng.annotations.Test;

public class PlainTest {
    @BeforeClass(groups = "slow") public void onlyForSlowTests() { throw new IllegalStateException(); }

    @Test public void plain() { assertEquals(Marks.plain(1), 2); }

    @Test(groups = "slow") public void slow() { assertEquals(Marks.slow(1), 2); }

    @Test(dependsOnMethods = "plain") public void dependent() { assertEquals(Marks.dependent(1), 2); }

    @Test public void soft() { SoftChecks.hasFailed = Marks.soft(1) != 2; }
}

class HiddenTest {
    @Test void hidden() { assertEquals(Marks.hidden(1), 2); }
}
