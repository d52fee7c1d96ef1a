package audiences;

final class Recursion {
    /** Its mutant overflows the build's stack, and not one that is four times as large. */
    static int deeper(int depth) {
        return descend(depth - 15_000);
    }

    /** Its mutant overflows the build's stack with woven frames, in a test whose failure does not say so. */
    static int unnamed(int depth) {
        return descend(depth - 9_000);
    }

    private static int descend(int depth) {
        return depth == 0 ? 0 : descend(Math.decrementExact(depth));
    }

    static int endless(int depth) {
        return depth == 0 ? 0 : endless(depth - 1);
    }
}
