package mutandis.worker;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Tests whose shared state belongs to all of them, because of their fixture. Their last test stands for what they leave. */
final class Unit {
    private static final String SEPARATOR = "\u001f";

    /** In the order in which they ran. */
    final List<String> keys = new ArrayList<>();
    /** Whether one of them can leave something for another, so that they must all run. */
    boolean isWhole;
    /** What has changed from before the fixture to after it. */
    String left;

    Unit() {}

    Unit(String written) {
        List<String> fields = Arrays.asList(written.split(SEPARATOR, -1));
        isWhole = Boolean.parseBoolean(fields.get(0));
        left = fields.get(1);
        keys.addAll(fields.subList(2, fields.size()));
    }

    boolean endsWith(String key) {
        return keys.get(keys.size() - 1).equals(key);
    }

    String written() {
        return isWhole + SEPARATOR + left + SEPARATOR + String.join(SEPARATOR, keys);
    }
}
