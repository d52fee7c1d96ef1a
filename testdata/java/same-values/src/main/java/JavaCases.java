class SameCondition extends Case {
    enum Kind { PLAIN, ODD }
    Kind kind = Kind.PLAIN;
    java.util.List<String> names = new java.util.ArrayList<>();
    Object f(int a, int b) { if (kind == Kind.ODD || names.size() > Math.abs(a)) note(a); return b; }
}

class SamePattern extends Case {
    Object f(int a, int b) { Object o = note(a); if (o instanceof String s) return s; return o; }
}

class SameBoundary extends Case {
    Object f(int a, int b) { return note(a) < Math.PI ? a : b; }
}

class SameArithmetic extends Case {
    int zero;
    Object f(int a, int b) { return note(a) + note(zero); }
}

class SameAssignment extends Case {
    long zero;
    Object f(int a, int b) { a += zero; return a; }
}

class SameLogic extends Case {
    boolean g(int a, int b) { return note(a) >= a && b >= b; }
    Object f(int a, int b) { return g(a, b); }
}

class SameZero extends Case {
    double zero;
    double g() { return zero; }
    Object f(int a, int b) { return g(); }
}

class SameNull extends Case {
    Object nothing;
    Object f(int a, int b) { return nothing; }
}

class ConditionWithAnEffect extends Case {
    Object f(int a, int b) { if (note(a) > 100) return a; return b; }
}

class ConditionThatAssigns extends Case {
    Object f(int a, int b) { if ((b = a) > 100 || a++ > 100) return 0; return a + b; }
}

class ConditionThatThrowsOnce extends Case {
    Object f(int a, int b) {
        int[] zeros = new int[2];
        for (int at : new int[] {0, 2, 1}) try { if (zeros[at] > 0) return a; } catch (RuntimeException thrown) { note(at); }
        return b;
    }
}

class SizeWithAnEffect extends Case {
    Object f(int a, int b) { java.util.List<String> list = noisyList(); if (!list.isEmpty()) return a; return b; }
}

class TextWithAnEffect extends Case {
    Object f(int a, int b) { Object list = noisyList(); if (("" + list).isEmpty()) return a; return b; }
}

class LogicThatSkipsAnEffect extends Case {
    Object f(int a, int b) { return a < 100 && note(b) < 100; }
}

class LogicThatAddsAnEffect extends Case {
    Object f(int a, int b) { return a > 100 && note(b) > 100; }
}

class LogicThatWouldThrow extends Case {
    int[] none;
    Object f(int a, int b) { return none != null && none.length > a; }
}

class NegativeZero extends Case {
    double negative = -0.0;
    int zero;
    double g() { return negative; }
    Object f(int a, int b) { double sum = negative; sum += zero; return g() + " " + (negative + zero) + " " + sum + " " + -negative; }
}

class EqualObjects extends Case {
    @SuppressWarnings("removal") Integer box = new Integer(0);
    String text = new String();
    Integer g() { return box; }
    String h() { return text; }
    Object f(int a, int b) { return (g() == box) + " " + (h() == text); }
}

class EqualOnceRounded extends Case {
    long whole = 16777217;
    float real = 16777216;
    double nan = Double.NaN, endless = Double.POSITIVE_INFINITY;
    Object f(int a, int b) { return (whole > real) + " " + (nan < real) + " " + (endless < endless); }
}

class ZeroTimesZero extends Case {
    int zero, least = Integer.MIN_VALUE;
    Object f(int a, int b) { return zero * zero + " " + (least + least); }
}

class OperandThatRunsItsSite extends Case {
    int g(int left, boolean again) { return left < (again ? g(9, false) : 1) ? 7 : 5; }
    Object f(int a, int b) { return g(5, true); }
}

class ChangeInAThread extends Case {
    int g(int a, int b) { return a < b ? 1 : 2; }
    Object f(int a, int b) { return g(1, 5) + inAThread(() -> g(5, 5)); }
}

class FixtureThatSeesTheChange extends Case {
    Object f(int a, int b) { return a < b; }
}

class ReadConstants extends Case {
    private static final int LIMIT = 1 + 1, TWICE = LIMIT * 2, UNUSED = 7;
    private static final long WIDE = 60 * 1000;
    private static final byte SMALL = 5;
    private static final char LETTER = 'x';
    private static final String NAME = "ab", FULL = NAME + LETTER;
    Object f(int a, int b) {
        final int near = LIMIT - 1;
        byte narrow = LIMIT;
        return (a < TWICE) + " " + (b > near) + NAME.length() + (FULL == "abx") + WIDE / 7 + SMALL + narrow;
    }
}

class ReadTables extends Case {
    private static final byte[] BYTES = {1, -2, 'c', 4, 5};
    private static final int GRID[][] = {{1, 2}, {3, 4}, {5, 6}};
    private static final String[] NAMES = new String[] {"a", "b"};
    private static final java.util.Set<Integer> ODD = new java.util.HashSet<>(java.util.Arrays.asList(1, 11));
    private static final java.util.regex.Pattern DIGIT = java.util.regex.Pattern.compile("[0-9]");
    Object f(int a, int b) {
        for (String name : NAMES) note(name.length());
        return BYTES[Math.abs(a)] + " " + GRID[b % 2][0] + GRID.length + ODD.contains(a) + DIGIT.matcher(String.valueOf(a)).matches();
    }
}

class ReadNarrowedLiterals extends Case {
    short g() { return 3; }
    Object f(int a, int b) { byte small = 5; byte[] bytes = {1, 'b'}; small += g(); return small + " " + bytes[a & 1]; }
}

class TableThatIsWritten extends Case {
    private static final int[] DIRECT = {1, 2}, ALIASED = {3, 4};
    static { DIRECT[0] = 9; int[] alias = ALIASED; alias[0] = 9; }
    Object f(int a, int b) { return DIRECT[a & 1] + " " + ALIASED[a & 1]; }
}

class FieldsReadAtLoadTime extends Case {
    private static final int[] TABLE = {1, 2};
    private static final int STEP = 3;
    private static int first = TABLE[0] + STEP;
    Object f(int a, int b) { return first; }
}

class ConstantsThatTheCompilerNeeds extends Case {
    private static final int LABEL = 1, CODE = 65;
    Object f(int a, int b) { switch (a) { case LABEL: return "" + (a > b ? 'c' : CODE); default: return b; } }
}

class ConstantThatDividesByZero extends Case {
    private static final int STEP = 1, NEVER_READ = 6 / (STEP - 2);
    Object f(int a, int b) { return a; }
}

class FieldsThatReflectionReads extends Case {
    private static final int HIDDEN = 1;
    private static final int[] HIDDEN_TABLE = {1};
    Object f(int a, int b) throws Exception {
        return getClass().getDeclaredField("HIDDEN").get(null) + " " + ((int[]) getClass().getDeclaredField("HIDDEN_TABLE").get(null))[0];
    }
}

class ReadAssignmentInAnExpression extends Case {
    Object f(int a, int b) { return note(a += b) + a; }
}
