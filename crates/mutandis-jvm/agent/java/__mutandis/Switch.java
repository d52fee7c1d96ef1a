package __mutandis;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.Arrays;

/**
 * Says which mutants are on, and counts the hits of their sites.
 *
 * <p>Its state is a memory-mapped file, which it finds in a folder above its own class file. So
 * every thread, class loader and child process of a trial shares it, whatever their environment.
 * That file is slow to read in a hot loop, so the copy of this class that sets the modes keeps arrays too.
 */
public final class Switch {
    public static final int OFF = 0;
    public static final int COUNTED = 1;
    public static final int ON = 2;

    private static final String FILE = "mutandis-switch";
    private static final int LAP_LIMIT = 0;
    private static final int LONGEST_LOOP = 8;
    private static final int LOOPED = 16;
    private static final int GRACE = 24;
    private static final int DEADLINE = 32;
    /** Not zero while any site may be on or counted. */
    private static final int ARMED = 40;
    /** A long for each of 4,096 slots: the most laps that its loops made in the trace. */
    private static final int USUAL_LAPS = 48;
    /** An int for each of 4,096 slots: how often its functions were entered. */
    private static final int ENTRIES = USUAL_LAPS + 4096 * 8;
    /** After the header, each site has an int for its mode and an int for its hits. */
    private static final int HEADER = ENTRIES + 4096 * 4;
    private static final int SITE = 8;
    private static final long LAPS_PER_CHECK = 1024;
    private static final long TIMES_USUAL = 1000;

    /** In place of a mode: only the file knows it. */
    private static final int IN_FILE = 3;

    private static final ByteBuffer STATE = map();
    private static final int[] MODES = new int[sites()];
    /** What is not yet counted in the file. */
    private static final int[] HITS = new int[sites()];
    private static final int[] ENTERED = new int[4096];
    private static boolean setsModes;
    private static volatile Runnable onLongLoop;

    static {
        Arrays.fill(MODES, IN_FILE);
    }

    private Switch() {}

    public static boolean on(int site) {
        return MODES[site] != OFF && hit(site) == ON;
    }

    /** Counts a hit, and is always true. */
    public static boolean reach(int site) {
        return MODES[site] == OFF || hit(site) >= OFF;
    }

    public static boolean isOn(int site) {
        return MODES[site] != OFF && STATE.getInt(HEADER + site * SITE) == ON;
    }

    /** Called at the start of a function, and always true. */
    public static boolean enter(int slot) {
        // The first entry goes to the file at once, since the trial may crash.
        if (!setsModes || ENTERED[slot]++ == 0) {
            add(ENTRIES + slot * 4, 1);
        }
        return true;
    }

    /** Brings the file's counts of entries up to date. */
    public static void saveEntries() {
        for (int slot = 0; slot < ENTERED.length; slot++) {
            if (ENTERED[slot] != 0) {
                add(ENTRIES + slot * 4, ENTERED[slot] - 1);
                ENTERED[slot] = 0;
            }
        }
    }

    /** The file's counts of entries since the last call, as pairs of a slot and a count. */
    public static String takeEntries() {
        StringBuilder counts = new StringBuilder();
        for (int slot = 0; slot < ENTERED.length; slot++) {
            int at = ENTRIES + slot * 4;
            if (STATE.getInt(at) != 0) {
                counts.append(slot).append(':').append(Integer.toUnsignedLong(STATE.getInt(at))).append(' ');
                STATE.putInt(at, 0);
            }
        }
        return counts.toString();
    }

    /** Makes any expression fit to be a statement, and keeps its type. */
    public static <T> T same(T value) {
        return value;
    }

    public static boolean same(boolean value) {
        return value;
    }

    public static byte same(byte value) {
        return value;
    }

    public static short same(short value) {
        return value;
    }

    public static char same(char value) {
        return value;
    }

    public static int same(int value) {
        return value;
    }

    public static long same(long value) {
        return value;
    }

    public static float same(float value) {
        return value;
    }

    public static double same(double value) {
        return value;
    }

    /** Called at the top of every lap of every loop. */
    public static void lap(int slot, long laps) {
        if ((laps & (LAPS_PER_CHECK - 1)) == 0) {
            checkLaps(USUAL_LAPS + slot * 8, laps);
        }
    }

    /** Counts a hit unless the site is off, and gives its mode. */
    private static int hit(int site) {
        int mode = MODES[site];
        if (mode == IN_FILE) {
            return hitInFile(HEADER + site * SITE);
        }
        HITS[site]++;
        return mode;
    }

    private static int hitInFile(int at) {
        int mode = STATE.getInt(at);
        if (mode != OFF) {
            add(at + 4, 1);
        }
        return mode;
    }

    private static void add(int at, int count) {
        STATE.putInt(at, STATE.getInt(at) + count);
    }

    private static void checkLaps(int usual, long laps) {
        if (STATE.getLong(LAP_LIMIT) == Long.MAX_VALUE) {
            STATE.putLong(LONGEST_LOOP, Math.max(laps, STATE.getLong(LONGEST_LOOP)));
            STATE.putLong(usual, Math.max(laps, STATE.getLong(usual)));
        }
        long limit = looped() ? 0 : Math.max(STATE.getLong(LAP_LIMIT), STATE.getLong(usual) * TIMES_USUAL);
        Runnable listener = onLongLoop;
        if (listener != null && laps >= limit / 4) {
            onLongLoop = null;
            listener.run();
        }
        if (laps < limit) {
            return;
        }
        long now = System.currentTimeMillis();
        if (laps < limit + LAPS_PER_CHECK && !looped()) {
            STATE.putLong(DEADLINE, now + STATE.getLong(GRACE));
        }
        if (now >= STATE.getLong(DEADLINE)) {
            STATE.putLong(LOOPED, 1);
            throw new Error("Mutandis stopped an endless loop");
        }
    }

    /** Until the next reset, {@code listener} is told once of a loop that has come a quarter of the way to its limit. */
    public static void watchLoops(Runnable listener) {
        onLongLoop = listener;
    }

    public static int sites() {
        return (STATE.capacity() - HEADER) / SITE;
    }

    /** A loop is stopped {@code grace} milliseconds after it has made {@code lapLimit} laps, and far more than usual. */
    public static void reset(int mode, long lapLimit, long grace) {
        if (mode != OFF || STATE.getLong(ARMED) != 0 || !setsModes) {
            for (int site = 0; site < sites(); site++) {
                set(site, mode);
            }
            STATE.putLong(ARMED, mode);
        }
        setsModes = true;
        onLongLoop = null;
        Arrays.fill(ENTERED, 0);
        STATE.putLong(LAP_LIMIT, lapLimit).putLong(LONGEST_LOOP, 0).putLong(LOOPED, 0).putLong(GRACE, grace).putLong(DEADLINE, 0);
    }

    /** Switches off the only sites that are on, which spares the next reset a pass over all. */
    public static void disarm(int[] sites) {
        for (int site : sites) {
            set(site, OFF);
        }
        STATE.putLong(ARMED, 0);
    }

    public static void set(int site, int mode) {
        STATE.putLong(ARMED, 1).putInt(HEADER + site * SITE, mode).putInt(HEADER + site * SITE + 4, 0);
        MODES[site] = mode;
        HITS[site] = 0;
    }

    /** The hits since the last call. */
    public static long take(int site) {
        int at = HEADER + site * SITE + 4;
        int hits = STATE.getInt(at);
        if (hits != 0) {
            STATE.putInt(at, 0);
        }
        hits += HITS[site];
        HITS[site] = 0;
        return Integer.toUnsignedLong(hits);
    }

    public static long longestLoop() {
        return STATE.getLong(LONGEST_LOOP);
    }

    public static boolean looped() {
        return STATE.getLong(LOOPED) != 0;
    }

    private static ByteBuffer map() {
        try (RandomAccessFile file = new RandomAccessFile(Home.file(FILE), "rw")) {
            return file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, file.length()).order(ByteOrder.nativeOrder());
        } catch (IOException cause) {
            throw new IllegalStateException("Mutandis cannot open its switch", cause);
        }
    }
}
