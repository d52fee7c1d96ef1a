package mutandis.state;

import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.WeakHashMap;

/** The stacks of other threads. Asking for one stops the whole JVM, so that is done only if the thread has run since the last time. */
final class Stacks {
    private static final class Seen {
        long nanos = -1;
        StackTraceElement[] frames;
    }

    private final Map<Thread, Seen> byThread = new WeakHashMap<>();

    @SuppressWarnings("deprecation")
    StackTraceElement[] of(Thread thread) {
        Seen seen = byThread.computeIfAbsent(thread, absent -> new Seen());
        // Most threads are asked for only once, and their JVM then need not load the classes that tell the time.
        long nanos = seen.frames == null ? -1 : ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId());
        if (nanos < 0 || nanos != seen.nanos) {
            seen.nanos = nanos;
            seen.frames = thread.getStackTrace();
        }
        return seen.frames;
    }
}
