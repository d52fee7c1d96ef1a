package mutandis.worker;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.ref.SoftReference;

/**
 * Tells whether the heap has run short. A JVM clears all soft references before it throws an {@link OutOfMemoryError}, so this
 * sees one that the tests have caught too.
 */
final class Memory {
    private static final long LEAST_LIMIT = 512L << 20;

    private final SoftReference<Object> canary = new SoftReference<>(new Object());

    /** Asking also keeps the reference from being cleared for its age. */
    boolean hasRunShort() {
        return canary.get() == null;
    }

    /** A limit for the heap that leaves ample room for all that this JVM has run, or zero if its own limit is no larger. */
    long ampleLimit() {
        long peak = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            peak += pool.getType() == MemoryType.HEAP ? pool.getPeakUsage().getUsed() : 0;
        }
        long limit = Math.max(LEAST_LIMIT, 2 * Math.max(peak, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getInit()));
        return hasRunShort() || limit >= Runtime.getRuntime().maxMemory() ? 0 : limit;
    }
}
