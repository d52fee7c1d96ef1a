package mutandis.worker;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import mutandis.wire.Message;
import mutandis.wire.Wire;

/** What the build's runner asked of a test framework in one JVM, as it was observed. */
final class Plan {
    enum Part {
        /** The families of the tests that the runner chose, with those that were then skipped. */
        CHOSEN,
        /** The families that do not run here as they did under the runner. */
        LEFT_OUT,
        /** The names of test methods that were written after the runner's run, and that it would choose too. */
        ADDED,
        /** The classes of the tests. */
        TEST_CLASS,
        /** The engines of the JUnit Platform that took part. */
        ENGINE,
        /** Where the framework looks for the tests. */
        SELECTOR,
        /** The test and fixture methods that the runner chose, where a key does not name them. */
        METHOD,
        /** A name, an equals sign and a value. */
        SETTING,
        /** The classes of the listeners that the build adds. */
        LISTENER,
        /** The name of the runner's thread. */
        THREAD,
        /** The keys of the tests that ran, in their order. */
        KEY,
        /** Those that left something in shared state. */
        LEAVER,
        /** Each is a {@link Unit}. */
        UNIT,
        /** The project's classes that a worker may initialise before any test, in their order. */
        HARMLESS_CLASS,
        /** The classes whose initialisers read what a test had changed. */
        DEPENDENT_CLASS,
    }

    /** What is counted for each family. */
    enum Count {
        /** The cases that it started. */
        CASES,
        /** The times that it gave up, as it does when an assumption does not hold. */
        ABORTS,
        /** The milliseconds that it took. */
        MILLIS,
    }

    private final Map<Part, Set<String>> parts = new EnumMap<>(Part.class);
    private final Map<Count, Map<String, Integer>> counts = new EnumMap<>(Count.class);
    /** How many families the framework offers that the runner did not choose. It is negative until a replay has ended. */
    private volatile int passedOver = -1;

    Plan() {
        for (Part part : Part.values()) {
            parts.put(part, new LinkedHashSet<>());
        }
        for (Count count : Count.values()) {
            counts.put(count, new HashMap<>());
        }
    }

    Plan(Message written) {
        this();
        parts.forEach((part, values) -> values.addAll(written.all(part.name())));
        counts.forEach((count, values) -> written.all(count.name()).forEach(line -> {
            String[] fields = line.split(" ", 2);
            values.put(fields[1], Integer.valueOf(fields[0]));
        }));
        passedOver = Integer.parseInt(written.one("passedOver"));
    }

    synchronized void add(Part part, String value) {
        parts.get(part).add(value);
    }

    synchronized boolean has(Part part, String value) {
        return parts.get(part).contains(value);
    }

    /** In the order in which they were added. */
    synchronized Set<String> all(Part part) {
        return new LinkedHashSet<>(parts.get(part));
    }

    /** The chosen families that are not left out. */
    Set<String> replayed() {
        Set<String> families = all(Part.CHOSEN);
        families.removeAll(all(Part.LEFT_OUT));
        return families;
    }

    synchronized int count(Count count, String family) {
        return counts.get(count).getOrDefault(family, 0);
    }

    synchronized void setCounts(Count count, Map<String, Integer> byFamily) {
        counts.put(count, byFamily);
    }

    OptionalInt passedOver() {
        return passedOver < 0 ? OptionalInt.empty() : OptionalInt.of(passedOver);
    }

    void setPassedOver(int families) {
        passedOver = families;
    }

    synchronized void write(Wire out) {
        parts.forEach((part, values) -> out.sendEach(part.name(), values));
        counts.forEach((count, values) -> values.forEach((family, value) -> out.send(count.name(), value + " " + family)));
        out.send("passedOver", passedOver);
    }
}
