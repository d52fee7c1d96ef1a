package four;

import org.junit.runner.Description;
import org.junit.runner.notification.RunListener;

public class Strictness extends RunListener {
    @Override public void testStarted(Description test) { System.setProperty("strict", "true"); }
}
