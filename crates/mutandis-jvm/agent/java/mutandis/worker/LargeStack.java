package mutandis.worker;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Runs tests that have overflowed the stack once more, on a thread that has room for the larger frames of woven code. */
final class LargeStack {
    private LargeStack() {}

    /** Says whether the tests have run there alone. Any thread that they start has only the usual stack. */
    static boolean runs(long bytes, Runnable tests) {
        Thread[] thread = {null};
        try {
            CompletableFuture.runAsync(tests, task -> {
                thread[0] = new Thread(null, task, Thread.currentThread().getName(), bytes);
                thread[0].start();
            }).join();
            thread[0].join();
        } catch (CompletionException | InterruptedException cause) {
            throw new IllegalStateException(cause);
        }
        return numberOf(new Thread(tests, "")) == numberOf(thread[0]) + 1;
    }

    /** The JVM numbers its threads in the order in which they are made. */
    @SuppressWarnings("deprecation")
    private static long numberOf(Thread thread) {
        return thread.getId();
    }
}
