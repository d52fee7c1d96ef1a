package mutandis.state;

/** Counts the events that no digest can describe. */
final class Incidents {
    /** How long an event's effect stays. The later kinds last longer. */
    enum Span {
        /** Until the classes of a reloaded trial are dropped. */
        TRIAL,
        /** Until Mutandis puts the files back. */
        FILES,
        /** For as long as this JVM runs. */
        JVM,
    }

    /** For each span, the events that last at least so long. */
    private final int[] counts = new int[Span.values().length];
    /** What the latest one was, for a log. */
    String last = "";
    /** Counts the events after which this JVM cannot stand for the build's, such as a class that saw other state than there. */
    int departures;

    void note(String what, Span span) {
        for (int at = 0; at <= span.ordinal(); at++) {
            counts[at]++;
        }
        last = what;
    }

    int[] counts() {
        return counts.clone();
    }

    /** Whether any that lasts at least for {@code span} has happened since these counts were taken. */
    boolean anySince(int[] earlier, Span span) {
        return earlier[span.ordinal()] != counts[span.ordinal()];
    }
}
