package __mutandis;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/** What a probed site calls. It writes to the copy's log if there is one, and otherwise serves a replayer. */
public final class Probe {
    private static final int AT_THE_SITE = 100;
    private static final int PER_TEST = 1000;
    private static final int LONGEST = 80;
    private static final OutputStream LOG = open();

    private static int nearness;
    private static long digest;
    private static int visits;

    private Probe() {}

    private static OutputStream open() {
        try {
            return new FileOutputStream(Home.file("mutandis-probe"), true);
        } catch (IOException absent) {
            return null;
        }
    }

    public static synchronized void note(Object... fields) {
        StringBuilder line = new StringBuilder();
        for (Object field : fields) {
            line.append(String.valueOf(field).replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n").replace("\r", "\\r")).append('\t');
        }
        line.setCharAt(line.length() - 1, '\n');
        try {
            if (LOG != null) {
                LOG.write(line.toString().getBytes(StandardCharsets.UTF_8));
            }
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    /** The name is empty between tests. */
    public static synchronized void beginTest(String name) {
        visits = 0;
        note("test", name);
    }

    /** Counts one visit of a test or a call, and gives how many there have been. */
    public static synchronized int visit() {
        return visits > PER_TEST + 1 ? visits : ++visits;
    }

    /** The nearness and the digest since the last call. */
    public static synchronized Object[] take() {
        Object[] taken = {nearness, digest == 0 ? "" : digest};
        nearness = visits = 0;
        digest = 0;
        return taken;
    }

    public static void near(int level) {
        nearness = Math.max(nearness, level);
    }

    /** Always true. Semicolons part the names. */
    public static boolean before(String names, Object... values) {
        return assume(null, names, values);
    }

    /** The same, for a condition that has the value {@code assumed} unless {@code after} is called. */
    public static synchronized boolean assume(Boolean assumed, String names, Object... values) {
        nearness = AT_THE_SITE;
        digest = assumed == null ? digest : digest * 31 + 1;
        int visit = visit();
        if (LOG != null && visit <= PER_TEST) {
            StringBuilder inputs = new StringBuilder();
            for (int at = 0; at < values.length; at++) {
                inputs.append(at == 0 ? "" : "; ").append(names.split(";")[at]).append(" = ").append(cut(new Shower().show(values[at]), LONGEST / 2));
            }
            note(assumed == null ? new Object[] {"before", inputs} : new Object[] {"before", inputs, assumed});
        } else if (visit == PER_TEST + 1) {
            note("more");
        }
        return true;
    }

    /** Kotlin calls this one, since overloads would change the type of a literal. */
    public static synchronized <T> T pass(boolean begun, T value) {
        if (visits <= PER_TEST) {
            Shower shower = new Shower();
            String text = shower.show(value);
            // A mutant's literal may have another type of number than the original.
            String essence = value instanceof Number && text.endsWith(".0") ? text.substring(0, text.length() - 2) : text;
            digest = digest * 31 + essence.hashCode() + 1;
            if (LOG != null) {
                note("after", !shower.isWhole() ? "" : essence.length() < LONGEST ? essence : essence.hashCode(), cut(essence, LONGEST));
            }
        }
        return value;
    }

    private static String cut(String text, int longest) {
        return text.length() <= longest ? text : text.substring(0, longest) + "\u2026";
    }

    public static <T> T after(boolean begun, T value) {
        return pass(begun, value);
    }

    public static boolean after(boolean begun, boolean value) {
        return pass(begun, value);
    }

    public static byte after(boolean begun, byte value) {
        return pass(begun, value);
    }

    public static short after(boolean begun, short value) {
        return pass(begun, value);
    }

    public static char after(boolean begun, char value) {
        return pass(begun, value);
    }

    public static int after(boolean begun, int value) {
        return pass(begun, value);
    }

    public static long after(boolean begun, long value) {
        return pass(begun, value);
    }

    public static float after(boolean begun, float value) {
        return pass(begun, value);
    }

    public static double after(boolean begun, double value) {
        return pass(begun, value);
    }
}
