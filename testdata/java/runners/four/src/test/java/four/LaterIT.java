package four;

/** It checks something only with the listener and the property of Maven's second execution. */
public class LaterIT {
    @org.junit.Test public void later() {
        int two = Marks.later(1);
        if (Boolean.getBoolean("strict") && System.getProperty("stage").equals("second")) {
            org.junit.Assert.assertEquals(2, two);
        }
    }
}
