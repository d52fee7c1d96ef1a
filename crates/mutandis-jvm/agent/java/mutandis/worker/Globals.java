package mutandis.worker;

import java.io.InputStream;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Properties;
import java.util.TimeZone;

/** The JVM's own settings, which a test that fails halfway may leave changed. */
final class Globals {
    private final Properties properties = (Properties) System.getProperties().clone();
    private final Locale locale = Locale.getDefault();
    private final InputStream in = System.in;
    private final PrintStream out = System.out;
    private final PrintStream err = System.err;

    void restore() {
        System.setProperties((Properties) properties.clone());
        Locale.setDefault(locale);
        // Asking for the zone would fix it before a test could set its property. The JVM works it out again.
        TimeZone.setDefault(null);
        System.setIn(in);
        System.setOut(out);
        System.setErr(err);
        Thread.interrupted();
    }
}
