package sample;

import java.io.IOException;
import java.util.*;
import java.util.function.*;
import java.util.stream.*;

/** Code in which a careless switch changes the program, or compiles although its edit does not. */
public class Sample {
    private static final String NAME = "na" + "me";
    private static final int[] TABLE = {3, -1, 0x10};
    private final List<Object> seen = new ArrayList<>();

    sealed interface Shape permits Square, Dot {}

    record Square(int side) implements Shape {
        Square {
            if (side < 0) throw new IllegalArgumentException("side " + side);
        }
    }

    enum Dot implements Shape {
        SMALL(1), LARGE(2 * 3);

        final int size;

        Dot(int size) { this.size = size; }
    }

    String which(int value) { return "int"; }
    String which(char value) { return "char"; }
    String which(Object value) { return "object"; }

    void note(Object value) { seen.add(value); }

    Integer boxed(Integer value) { return value; }

    void risky(int n) throws IOException {
        if (n > 1) throw new IOException("large");
    }

    boolean riskyCheck(int n) throws IOException {
        try {
            if (n == 7) throw new IOException();
        } catch (IOException caught) {
            note("seven");
        }
        risky(n);
        return n == 0;
    }

    void numbers(int a, long b, char c, byte small, double d) {
        note(a - b * a % 7 + (a << 1 | 1) / d);
        note(a+-b ^ a >>> 1 & ~a);
        note(which(-c) + which(+small) + which(a > 2 ? 'x' : 0) + ('\t' + "é"));
        small += 100;
        c++;
        byte narrow = 5;
        note(small + " " + --c + narrow + -2147483648 + 1.5f + 2L);
        note(("na" + "me") == NAME);
        note(boxed(a > 2 ? null : Integer.valueOf(a)));
    }

    boolean narrowing(char c, Integer boxed, boolean _flag) {
        note("" + (_flag ? c : -1));
        Object widened = _flag ? boxed++ : 0L;
        note(widened.getClass());
        outer:
        while (true) {
            driver.Driver.hasFuel(); // nomut
            switch (c) {
                case 'c' -> { c++; break outer; }
                default -> {}
            }
        }
        while (_flag ? true : false) _flag = !driver.Driver.hasFuel();
        return!_flag;
    }

    int shapes(Object shape, Boolean flag) {
        if (shape instanceof Square square && square.side() > 1) return square.side();
        note(which(!flag));
        if (!(shape instanceof Dot dot)) {
            return -1;
        }
        int size;
        if (flag && (size = dot.size) > 1) return size;
        return switch (dot) {
            case SMALL -> TABLE[0];
            case LARGE -> TABLE[2];
            default -> 0;
        };
    }

    boolean guarded(int n) {
        try {
            risky(n - 1);
        } catch (IOException caught) {
            note(caught.getMessage());
        }
        try {
            if (riskyCheck(n)) note("zero"); else note("other");
        } catch (IOException caught) {
            note("failed");
        }
        try {
            return riskyCheck(n);
        } catch (IOException caught) {
            return true;
        }
    }

    void loops(int n) {
        outer:
        for (int i = 0, j = n; driver.Driver.hasFuel() && i < n; i++, j -= 1)
            for (int k : TABLE)
                if (k < 0) continue outer; else note(k + j);
        while (true) {
            driver.Driver.hasFuel(); // nomut
            if (n > 9 | n-- <= 0) break;
        }
        switch (n) {
            case -1: note("a"); break;
            case 0:
            default: note("b");
        }
        switch (TABLE[1]) {
            case -1 -> { note("c"); note("d"); }
            case 0 -> note("e");
            default -> throw new IllegalStateException();
        }
    }

    List<Integer> streams(List<Integer> values) {
        int[] sum = {0};
        values.forEach(value -> sum[0] += value);
        values.forEach(value -> note(value));
        Predicate<Integer> isSmall = value -> value < 3;
        note(values.stream().anyMatch(isSmall) // why
            && values.stream().min(Comparator.naturalOrder()).isPresent()
            || """
               a "b"
               c""".isEmpty());
        note(sum[0] + new ArrayDeque<>(values).getFirst());
        return values.stream().filter(value -> { return value != 4; }).distinct().sorted().collect(Collectors.toList());
    }

    // nomut: start
    public static List<Object> transcript(int n) {
        Sample sample = new Sample();
        sample.numbers(n, 5, 'c', (byte) 90, 2);
        for (Object shape : List.of(new Square(n), Dot.SMALL, Dot.LARGE)) sample.note(sample.shapes(shape, n > 0));
        sample.note(sample.narrowing('c', n, n > 0));
        sample.note(sample.guarded(n));
        sample.loops(n);
        sample.note(sample.streams(List.of(5, n, 4, 5)));
        return sample.seen;
    }
}
