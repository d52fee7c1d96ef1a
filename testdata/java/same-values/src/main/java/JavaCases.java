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
