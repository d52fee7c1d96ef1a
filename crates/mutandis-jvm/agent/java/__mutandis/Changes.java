package __mutandis;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/**
 * Counts, during a trace, the hits at which a mutant would have given the same value as the original, with no other effect.
 *
 * <p>Woven code passes the original's own values through these methods, and never runs the mutant. A hit counts as
 * unchanged only once a method here has said so. So a hit that throws, or that nothing watches, counts as a change. So does
 * a hit in any thread but the test's, since the counts are not atomic.
 */
public final class Changes {
    /** In place of an arithmetic sign: the mutant moves the boundary of a comparison. */
    private static final char BOUNDARY = '<';
    /** Numbers of different types are rounded before they are compared, but by less than this part of their size. */
    private static final double ROUNDING = 1e-6;

    /**
     * A site with more hits in one test is hot. Watching it for longer costs about as much as a trial of its mutant, so it counts
     * as changing a value, and as having had just this many hits.
     */
    public static final long MOST_HITS = 5_000_000;
    private static final Set<Class<?>> SCALARS = new HashSet<>(Arrays.<Class<?>>asList(
        String.class, Boolean.class, Character.class, Byte.class, Short.class, Integer.class, Long.class, Float.class, Double.class));
    private static final Set<String> CONTAINERS = new HashSet<>(Arrays.asList(
        "java.lang.String", "java.lang.StringBuilder", "java.util.ArrayDeque", "java.util.ArrayList", "java.util.Arrays$ArrayList",
        "java.util.HashMap", "java.util.HashSet", "java.util.LinkedHashMap", "java.util.LinkedHashSet", "java.util.LinkedList",
        "java.util.TreeMap", "java.util.Collections$EmptyList", "java.util.Collections$EmptyMap", "java.util.Collections$EmptySet",
        "java.util.Collections$SingletonList", "java.util.ImmutableCollections$List12", "java.util.ImmutableCollections$ListN",
        "kotlin.collections.EmptyList", "kotlin.collections.EmptyMap", "kotlin.collections.EmptySet"));

    private static final long[] UNCHANGED = new long[Switch.sites()];
    private static final boolean[] HAS_CHANGED = new boolean[Switch.sites()];
    /** The first operand of each site, until its second is known. A real number is kept as its bits. */
    private static final long[] FIRST = new long[Switch.sites()];
    private static final boolean[] IS_REAL = new boolean[Switch.sites()];
    private static Thread tests;
    private static int ticks;

    private Changes() {}

    /** From now on, the calling thread is the one that runs the tests. */
    public static synchronized void follow() {
        tests = Thread.currentThread();
        ticks = 0;
        Gate.unsettle();
    }

    /** Called at a steady pace during a trace. Each change of the gate costs a new compile, so those get rarer as a test goes on. */
    static synchronized void tick() {
        if (++ticks > 1 && Integer.bitCount(ticks) == 1) {
            char[] letters = new char[HAS_CHANGED.length];
            for (int site = 0; site < letters.length; site++) {
                letters[site] = Switch.HITS[site] > MOST_HITS ? Gate.HOT : HAS_CHANGED[site] ? Gate.COUNTED : Gate.WATCHED;
            }
            Gate.settle(letters);
        }
    }

    /** Whether the site's hits go uncounted just now. */
    public static boolean isHot(int site) {
        return Gate.isHot(site);
    }

    /** Has the hot sites counted again, for as long as a test's first hits are. */
    public static synchronized void countAll() {
        if (Gate.isAnyHot()) {
            ticks = 0;
            Gate.unsettle();
        }
    }

    /** Whether the site's {@code hits} since the last call were all unchanged. */
    public static boolean takeUnchanged(int site, long hits) {
        boolean isUnchanged = !HAS_CHANGED[site] && UNCHANGED[site] == hits && hits <= MOST_HITS;
        HAS_CHANGED[site] = false;
        UNCHANGED[site] = 0;
        return isUnchanged;
    }

    static void reset() {
        Arrays.fill(HAS_CHANGED, false);
        Arrays.fill(UNCHANGED, 0);
        follow();
    }

    static void checkThread(int site) {
        if (Thread.currentThread() != tests) {
            HAS_CHANGED[site] = true;
        }
    }

    /** One change is enough, so a site is watched only until its first. */
    public static boolean isWatched(int site) {
        return Gate.isTracing() && !Gate.isSettled(site) && isStillUnchanged(site);
    }

    private static boolean isStillUnchanged(int site) {
        return !HAS_CHANGED[site] && Thread.currentThread() == tests;
    }

    /** Notes an unchanged hit, and is always false. */
    public static boolean same(int site) {
        note(site, true);
        return false;
    }

    /** Notes a change, and is always false. */
    static boolean change(int site) {
        if (!Gate.isSettled(site)) {
            HAS_CHANGED[site] = true;
        }
        return false;
    }

    private static void note(int site, boolean isSame) {
        if (isSame && UNCHANGED[site] < Switch.HITS[site]) {
            UNCHANGED[site]++;
        } else {
            HAS_CHANGED[site] = true;
        }
    }

    /** Whether comparing the value, or computing with it, runs only the JDK's own code. */
    public static boolean isScalar(Object value) {
        return value == null || value instanceof Enum || SCALARS.contains(value.getClass());
    }

    /** These spare the commonest types their boxing. */
    public static boolean isScalar(int value) {
        return true;
    }

    public static boolean isScalar(long value) {
        return true;
    }

    public static boolean isScalar(char value) {
        return true;
    }

    public static boolean isScalar(double value) {
        return true;
    }

    /** Whether asking the value for its size has no effect. A subclass, a view or a mock may have one. */
    public static boolean isContainer(Object value) {
        return value == null || value.getClass().isArray() || CONTAINERS.contains(value.getClass().getName());
    }

    public static <T> T sameIfNull(int site, T value, boolean isWatched) {
        if (isWatched) {
            note(site, value == null);
        }
        return value;
    }

    public static <T> T sameUnlessNull(int site, T value, boolean isWatched) {
        if (isWatched) {
            note(site, value != null);
        }
        return value;
    }

    /** A negative zero is not zero here. */
    public static int sameIfZero(int site, int value, boolean isWatched) {
        if (isWatched) {
            note(site, value == 0);
        }
        return value;
    }

    public static long sameIfZero(int site, long value, boolean isWatched) {
        if (isWatched) {
            note(site, value == 0);
        }
        return value;
    }

    public static float sameIfZero(int site, float value, boolean isWatched) {
        if (isWatched) {
            note(site, Float.floatToRawIntBits(value) == 0);
        }
        return value;
    }

    public static double sameIfZero(int site, double value, boolean isWatched) {
        if (isWatched) {
            note(site, Double.doubleToRawLongBits(value) == 0);
        }
        return value;
    }

    /** Takes the first operand of a binary operator. Only primitives are compared. */
    public static int first(int site, int value) {
        if (isWatched(site)) {
            keepWhole(site, value);
        }
        return value;
    }

    public static long first(int site, long value) {
        if (isWatched(site)) {
            keepWhole(site, value);
        }
        return value;
    }

    public static char first(int site, char value) {
        if (isWatched(site)) {
            keepWhole(site, value);
        }
        return value;
    }

    public static float first(int site, float value) {
        if (isWatched(site)) {
            keepReal(site, value);
        }
        return value;
    }

    public static double first(int site, double value) {
        if (isWatched(site)) {
            keepReal(site, value);
        }
        return value;
    }

    public static <T> T first(int site, T value) {
        if (isWatched(site)) {
            change(site);
        }
        return value;
    }

    /** Takes a whole number as the first operand, and gives the site. */
    public static int against(int site, long literal) {
        first(site, literal);
        return site;
    }

    /** Takes the second operand, with the operator's sign and the one that the mutant has. */
    public static int second(int site, int value, char sign, char mutated) {
        if (isWatched(site)) {
            compareWhole(site, value, sign, mutated);
        }
        return value;
    }

    public static long second(int site, long value, char sign, char mutated) {
        if (isWatched(site)) {
            compareWhole(site, value, sign, mutated);
        }
        return value;
    }

    public static char second(int site, char value, char sign, char mutated) {
        if (isWatched(site)) {
            compareWhole(site, value, sign, mutated);
        }
        return value;
    }

    public static float second(int site, float value, char sign, char mutated) {
        if (isWatched(site)) {
            compareReal(site, value, sign);
        }
        return value;
    }

    public static double second(int site, double value, char sign, char mutated) {
        if (isWatched(site)) {
            compareReal(site, value, sign);
        }
        return value;
    }

    public static <T> T second(int site, T value, char sign, char mutated) {
        return value;
    }

    private static void keepWhole(int site, long value) {
        FIRST[site] = value;
        IS_REAL[site] = false;
    }

    private static void keepReal(int site, double value) {
        FIRST[site] = Double.doubleToRawLongBits(value);
        IS_REAL[site] = true;
    }

    /** An operand may run its own site again, which replaces the first operand that was kept. */
    private static boolean isOutermost(int site) {
        return Switch.HITS[site] == UNCHANGED[site] + 1;
    }

    private static void compareWhole(int site, long second, char sign, char mutated) {
        if (IS_REAL[site]) {
            compareReal(site, second, sign);
        } else {
            note(site, isOutermost(site) && (sign == BOUNDARY ? FIRST[site] != second : agree(FIRST[site], second, sign, mutated)));
        }
    }

    /** Arithmetic on real numbers always counts as a change, and so does a comparison with NaN or an infinity. */
    private static void compareReal(int site, double second, char sign) {
        double first = IS_REAL[site] ? Double.longBitsToDouble(FIRST[site]) : FIRST[site];
        note(site, isOutermost(site) && sign == BOUNDARY && Math.abs(first - second) > ROUNDING * Math.abs(first));
    }

    /** Results that agree in 64 bits also agree in the low 32, which are the results for ints. */
    private static boolean agree(long first, long second, char sign, char mutated) {
        boolean divides = sign == '/' || sign == '%' || mutated == '/' || mutated == '%';
        return !(divides && second == 0) && compute(first, second, sign) == compute(first, second, mutated);
    }

    private static long compute(long first, long second, char sign) {
        switch (sign) {
            case '+':
                return first + second;
            case '-':
                return first - second;
            case '*':
                return first * second;
            case '/':
                return first / second;
            case '%':
                return first % second;
            case '&':
                return first & second;
            case '|':
                return first | second;
            default:
                return first ^ second;
        }
    }
}
