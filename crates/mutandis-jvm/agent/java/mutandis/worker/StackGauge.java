package mutandis.worker;

import __mutandis.Switch;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;

/**
 * Tells whether the tests' thread may have overflowed its stack, even if some code has caught the error and dropped it.
 *
 * <p>An overflow writes over the whole stack, so the gauge looks at the bytes halfway down. Only Linux shows those to Java.
 */
final class StackGauge {
    /** Mutandis looks for these at the end of a failure's output. */
    private static final String DEEP = "\nThe stack may have overflowed.";
    private static final String UNSEEN = "\nAnother thread may have caught an overflow.";

    private static final int LENGTH = 8192;

    private final long address = halfway();
    /** It is null if the stack cannot be read. */
    private volatile byte[] usual = read();
    private volatile boolean isSpoilt;

    /** What to add to a failure's output. Any thread may ask, and the gauge watches the one that made it. */
    String remark() {
        return hasGoneDeep() ? DEEP : Switch.hasRunAHandlerElsewhere() ? UNSEEN : "";
    }

    private boolean hasGoneDeep() {
        isSpoilt = usual != null && !Arrays.equals(read(), usual);
        return usual == null || isSpoilt;
    }

    /** The next overflow could leave the very bytes that the last one did, so the stack is filled with frames of our own. */
    void renew() {
        if (isSpoilt) {
            try {
                descend();
            } catch (StackOverflowError bottom) {
                usual = read();
                isSpoilt = false;
            }
        }
    }

    private static int descend() {
        return descend() + 1;
    }

    private byte[] read() {
        byte[] bytes = new byte[LENGTH];
        try (RandomAccessFile memory = new RandomAccessFile("/proc/self/mem", "r")) {
            memory.seek(address);
            memory.readFully(bytes);
            return bytes;
        } catch (IOException | RuntimeException unreadable) {
            return null;
        }
    }

    /** The kernel gives the stack pointer as the last field but one. The JVM's guard pages end the mapping that holds it. */
    private static long halfway() {
        try {
            String[] fields = Files.readAllLines(Paths.get("/proc/thread-self/syscall")).get(0).split(" ");
            long pointer = Long.decode(fields[fields.length - 2]);
            long bottom = 0;
            for (String mapping : Files.readAllLines(Paths.get("/proc/self/maps"), StandardCharsets.ISO_8859_1)) {
                long start = Long.parseUnsignedLong(mapping.substring(0, mapping.indexOf('-')), 16);
                bottom = start > 0 && start <= pointer ? start : bottom;
            }
            return bottom + (pointer - bottom) / 2;
        } catch (IOException | RuntimeException unknown) {
            return 0;
        }
    }
}
