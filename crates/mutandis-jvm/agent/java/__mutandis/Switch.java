package __mutandis;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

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
    private static final int MOST_ITERATIONS = 0;
    private static final int LONGEST_LOOP = 8;
    private static final int LOOPED = 16;
    /** Not zero while any site may be on or counted. */
    private static final int ARMED = 24;
    private static final int SETTING = 32;
    /** Not zero once another thread or process than the one that sets the modes has entered one of the handlers. */
    private static final int ELSEWHERE = 40;
    /** A long for each of 4,096 slots: at least half of the most iterations that its loops made in the trace. */
    private static final int USUAL_ITERATIONS = 48;
    /** An int for each of 4,096 slots: how often its functions were entered. */
    private static final int ENTRIES = USUAL_ITERATIONS + 4096 * 8;
    /** A byte for each of those slots, which is not zero if its entry may lead to a handler for a stack overflow. */
    private static final int HANDLERS = ENTRIES + 4096 * 4;
    /** After the header, each site has an int for its mode and an int for its hits. */
    private static final int HEADER = HANDLERS + 4096;
    private static final int SITE = 8;
    private static final long FIRST_CHECK = 1024;
    private static final long TIMES_USUAL = 32;
    /** A trial that has run for this long repays a new compile of the woven code without the other mutants' switches. */
    private static final long LONG_TRIAL_MILLIS = 200;

    /** In place of a mode: only the file knows it. */
    private static final int IN_FILE = 3;

    private static final ByteBuffer STATE = map();
    private static final int[] MODES = new int[sites()];
    /** What is not yet counted in the file. */
    static final long[] HITS = new long[sites()];
    private static final int[] ENTERED = new int[4096];
    /** For each slot, the iterations at which a loop next looks at its limit. They double, so that it rarely does. */
    private static final long[] NEXT_CHECK = new long[4096];
    /** For each slot, the most iterations that its loops have made in this trace. */
    private static final long[] LONGEST = new long[4096];
    private static boolean setsModes;
    /** The thread that has last reset them. */
    private static Thread setter;
    /** A thread may stay in a handler's function from one trial to the next, as that of an event loop does. Then any entry counts. */
    private static boolean mayBeInAHandler;
    private static volatile Runnable onLongLoop;
    /** Tells one trial from the next. */
    private static long resets;
    private static long setting;
    private static int sitesOn;
    private static int lastSiteOn;

    static {
        Arrays.fill(MODES, IN_FILE);
        Arrays.fill(NEXT_CHECK, FIRST_CHECK);
    }

    private Switch() {}

    /** This and what it calls stay under 35 bytes each, which is the most that the quick JIT compiler inlines. */
    public static boolean on(int site) {
        return Gate.isTracing() ? count(site) : Gate.admits(site) && hitsMutant(site);
    }

    /** Counts a hit, and is always true. The hit is unchanged unless it goes on to {@link #isOn}. */
    public static boolean reach(int site) {
        on(site);
        return !(Changes.isWatched(site) && Changes.same(site));
    }

    public static boolean isOn(int site) {
        return Gate.isTracing() ? Changes.change(site) : Gate.admits(site) && isSetOn(site);
    }

    /** Called at the start of a function, and always true. */
    public static boolean enter(int slot) {
        if (Thread.currentThread() != setter || ENTERED[slot]++ == 0) {
            noteEntry(slot);
        }
        return true;
    }

    /** The first entry goes to the file at once, since the trial may crash. */
    private static void noteEntry(int slot) {
        boolean isElsewhere = Thread.currentThread() != setter;
        if (isElsewhere && (mayBeInAHandler || STATE.get(HANDLERS + slot) != 0)) {
            mayBeInAHandler = true;
            STATE.putLong(ELSEWHERE, 1);
        }
        if (!isElsewhere || !setsModes || ENTERED[slot]++ == 0) {
            add(ENTRIES + slot * 4, 1);
        }
    }

    /** Whether any other thread than that of the last reset has entered one of the handlers since, in any process. */
    public static boolean hasRunAHandlerElsewhere() {
        return STATE.getLong(ELSEWHERE) != 0;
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

    /** Called at the top of every iteration of every loop. */
    public static void iterate(int slot, long iterations) {
        if (Gate.isTracing()) {
            measureLoop(slot, iterations);
        } else if (iterations >= NEXT_CHECK[slot]) {
            checkLoop(slot, iterations);
        }
    }

    /** It makes no call, since even a rare one slows a tight loop down several times. */
    private static void measureLoop(int slot, long iterations) {
        if (iterations > LONGEST[slot]) {
            LONGEST[slot] = iterations;
        }
    }

    private static boolean count(int site) {
        return !Gate.isHot(site) && countNow(site);
    }

    private static boolean countNow(int site) {
        HITS[site]++;
        Changes.checkThread(site);
        return false;
    }

    private static boolean hitsMutant(int site) {
        return MODES[site] != OFF && hit(site) == ON;
    }

    private static boolean isSetOn(int site) {
        return MODES[site] != OFF && modeInFile(site) == ON;
    }

    static int modeInFile(int site) {
        return STATE.getInt(HEADER + site * SITE);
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

    private static void noteLoop(int slot, long iterations) {
        int usual = USUAL_ITERATIONS + slot * 8;
        STATE.putLong(LONGEST_LOOP, Math.max(iterations, STATE.getLong(LONGEST_LOOP)));
        STATE.putLong(usual, Math.max(iterations, STATE.getLong(usual)));
    }

    private static void checkLoop(int slot, long iterations) {
        int usual = USUAL_ITERATIONS + slot * 8;
        long most = STATE.getLong(MOST_ITERATIONS);
        if (most == Long.MAX_VALUE) {
            noteLoop(slot, iterations);
        }
        long limit = looped() ? 0 : Math.max(most, STATE.getLong(usual) * TIMES_USUAL);
        Runnable listener = onLongLoop;
        if (listener != null && iterations >= limit / 4) {
            onLongLoop = null;
            listener.run();
        }
        if (iterations >= limit) {
            STATE.putLong(LOOPED, 1);
            // Code that catches the error must not get far with another loop.
            Arrays.fill(NEXT_CHECK, FIRST_CHECK);
            throw new Error("Mutandis stopped a long loop");
        }
        NEXT_CHECK[slot] = Math.min(limit, iterations * 2);
    }

    /** Until the next reset, {@code listener} is told once of a loop that has come a quarter of the way to its limit. */
    public static void watchLoops(Runnable listener) {
        onLongLoop = listener;
    }

    /** For a test that is already late. Its iterations may be so slow that it would never come to the usual limit. */
    public static synchronized void stopLoopsEarly() {
        STATE.putLong(MOST_ITERATIONS, Math.min(STATE.getLong(MOST_ITERATIONS), 4 * FIRST_CHECK));
        Arrays.fill(NEXT_CHECK, FIRST_CHECK);
    }

    public static int sites() {
        return (STATE.capacity() - HEADER) / SITE;
    }

    /** A loop is stopped once it has made {@code mostIterations} in one go, and far more than usual. */
    public static synchronized void reset(int mode, long mostIterations) {
        if (mode != OFF || STATE.getLong(ARMED) != 0 || !setsModes) {
            for (int site = 0; site < sites(); site++) {
                store(site, mode);
            }
            STATE.putLong(ARMED, mode);
        }
        if (!setsModes) {
            startSpeedingUp();
        }
        setsModes = true;
        setter = Thread.currentThread();
        onLongLoop = null;
        resets++;
        sitesOn = 0;
        Arrays.fill(ENTERED, 0);
        // No usual loop comes this far, so the JIT compiler leaves the check's call out of it.
        Arrays.fill(NEXT_CHECK, mostIterations / 2);
        STATE.putLong(MOST_ITERATIONS, mostIterations).putLong(LONGEST_LOOP, 0).putLong(LOOPED, 0).putLong(ELSEWHERE, 0);
        Changes.reset();
        if (mode == COUNTED) {
            Gate.trace();
        } else if (Gate.isTracing()) {
            Gate.open();
        }
    }

    private static void startSpeedingUp() {
        Thread thread = new Thread(Switch::speedUpLongTrials, "mutandis");
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        thread.start();
    }

    private static void speedUpLongTrials() {
        for (long seen = -1; ; ) {
            LockSupport.parkNanos(LONG_TRIAL_MILLIS * 1_000_000);
            // A test may interrupt every thread.
            Thread.interrupted();
            synchronized (Switch.class) {
                boolean isInATrial = STATE.getLong(MOST_ITERATIONS) != Long.MAX_VALUE && !Gate.isTracing();
                if (isInATrial && resets == seen && sitesOn <= 1) {
                    Gate.admitOnly(sitesOn == 0 ? Gate.NO_SITE : lastSiteOn);
                }
                seen = resets;
                if (Gate.isTracing()) {
                    Changes.tick();
                }
            }
        }
    }

    /** Switches off the only sites that are on, which spares the next reset a pass over all. */
    public static void disarm(int[] sites) {
        for (int site : sites) {
            store(site, OFF);
        }
        STATE.putLong(ARMED, 0);
    }

    public static synchronized void set(int site, int mode) {
        store(site, mode);
        if (mode != OFF) {
            sitesOn++;
            lastSiteOn = site;
            if (!Gate.admits(site)) {
                Gate.open();
            }
        }
    }

    private static void store(int site, int mode) {
        STATE.putLong(ARMED, 1).putInt(HEADER + site * SITE, mode).putInt(HEADER + site * SITE + 4, 0);
        MODES[site] = mode;
        HITS[site] = 0;
        STATE.putLong(SETTING, setting = STATE.getLong(SETTING) + 1);
    }

    /** A number that changes whenever a mode does. */
    static long setting() {
        return setsModes ? setting : STATE.getLong(SETTING);
    }

    /** What {@link #take} would give in this process. */
    public static long peek(int site) {
        return HITS[site] + Tables.peek(site);
    }

    /** The hits since the last call. */
    public static long take(int site) {
        int at = HEADER + site * SITE + 4;
        int inFile = STATE.getInt(at);
        if (inFile != 0) {
            STATE.putInt(at, 0);
        }
        long hits = Integer.toUnsignedLong(inFile) + HITS[site] + Tables.take(site);
        HITS[site] = 0;
        return hits;
    }

    /** It also brings the file's usual iterations up to date. */
    public static long longestLoop() {
        for (int slot = 0; slot < LONGEST.length; slot++) {
            noteLoop(slot, LONGEST[slot] < FIRST_CHECK ? 0 : LONGEST[slot]);
        }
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
