package __mutandis;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/**
 * Tells the JIT compiler which switches it may leave out of the machine code.
 *
 * <p>The compiler treats the target of a call site as a constant, and discards its code when the target changes, even in
 * the middle of a loop. So a gate that admits one site makes all other switches free. Each change costs a new compile of
 * the woven code, which is why short trials leave the gate open.
 */
final class Gate {
    /** In place of a site, for a gate that admits none. */
    static final int NO_SITE = -1;

    /** What the trace does at a site for the rest of the running test: it compares values and counts, only counts, or does nothing. */
    static final char WATCHED = 'w';
    static final char COUNTED = 'c';
    static final char HOT = 'h';

    private static final MethodHandle OPEN = MethodHandles.constant(int.class, NO_SITE);
    private static final MethodHandle TRACING = MethodHandles.constant(int.class, NO_SITE);
    private static final MutableCallSite STATE = new MutableCallSite(OPEN);
    private static final MethodHandle NONE_SETTLED = MethodHandles.constant(String.class, "");
    /** Gives a letter for each site. It is a string because the compiler takes the letters of a constant one as constants. */
    private static final MutableCallSite SETTLED = new MutableCallSite(NONE_SETTLED);

    private Gate() {}

    /** Whether the site's mutant counts as changing a value in the running test, so that the trace need not compare values. */
    static boolean isSettled(int site) {
        return SETTLED.getTarget() != NONE_SETTLED && letter(settled(), site) != WATCHED;
    }

    static boolean isHot(int site) {
        return SETTLED.getTarget() != NONE_SETTLED && letter(settled(), site) == HOT;
    }

    static boolean isAnyHot() {
        return settled().indexOf(HOT) >= 0;
    }

    /** Another thread may have emptied the string since its caller looked. */
    private static char letter(String letters, int site) {
        return site < letters.length() ? letters.charAt(site) : WATCHED;
    }

    static void settle(char[] letters) {
        String text = new String(letters);
        if ((text.indexOf(COUNTED) >= 0 || text.indexOf(HOT) >= 0) && !text.equals(settled())) {
            SETTLED.setTarget(MethodHandles.constant(String.class, text));
        }
    }

    static void unsettle() {
        if (SETTLED.getTarget() != NONE_SETTLED) {
            SETTLED.setTarget(NONE_SETTLED);
        }
    }

    private static String settled() {
        try {
            return (String) SETTLED.getTarget().invokeExact();
        } catch (Throwable cause) {
            throw asError(cause);
        }
    }

    /** While this holds, every site is counted and no mutant is on. */
    static boolean isTracing() {
        return STATE.getTarget() == TRACING;
    }

    static boolean admits(int site) {
        return STATE.getTarget() == OPEN || site == onlySite();
    }

    static boolean admitsAny(int first, int last) {
        return STATE.getTarget() == OPEN || !isTracing() && isBetween(first, onlySite(), last);
    }

    private static boolean isBetween(int first, int site, int last) {
        return first <= site && site <= last;
    }

    static void open() {
        change(OPEN);
    }

    static void trace() {
        change(TRACING);
    }

    static void admitOnly(int site) {
        if (onlySite() != site || STATE.getTarget() == OPEN) {
            change(MethodHandles.constant(int.class, site));
        }
    }

    private static void change(MethodHandle state) {
        if (STATE.getTarget() != state) {
            STATE.setTarget(state);
        }
    }

    private static int onlySite() {
        try {
            return (int) STATE.getTarget().invokeExact();
        } catch (Throwable cause) {
            throw asError(cause);
        }
    }

    /** A constant throws nothing, but the stack may overflow in the call. */
    private static Error asError(Throwable cause) {
        return cause instanceof Error ? (Error) cause : new AssertionError(cause);
    }
}
