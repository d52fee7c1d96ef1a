package state;

import java.io.File;
import java.time.DayOfWeek;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;

/** Each method has one mutant. The test that reaches a mutant checks nothing, unless the method's comment says so. */
final class Traps {
    static final ThreadLocal<String> USER = new ThreadLocal<>();
    static final Map<Class<?>, Integer> SIZES = new HashMap<>();
    static boolean isLenient;
    static DayOfWeek day;

    /** It has no initialiser. */
    static class Plain {
        static int total;
    }

    /** Its first use is the test that changes it. */
    static class Fresh {
        static final List<String> OPEN = new ArrayList<>();
    }

    static class Captured {
        static final String MODE = System.getProperty("state.mode");
    }

    static void leavesNothing(List<String> list) {
        list.clear();
    }

    static int leavesTheSame(int n) {
        SIZES.put(String.class, 1); // nomut: call-removal
        return n * 2;
    }

    static void inAPlainClass(int n) {
        Plain.total = n * 3;
    }

    static void inAConstantOfTheJdk(int n) {
        day = DayOfWeek.of(n * 2);
    }

    static void inAFreshClass() {
        Fresh.OPEN.clear();
    }

    static void inAThreadLocal() {
        USER.remove();
    }

    static void inTheTimeZone(TimeZone zone) {
        TimeZone.setDefault(zone);
    }

    static void inAFile(File file) {
        file.delete();
    }

    static void inAMock(Runnable mock) {
        mock.run();
    }

    static void inASharedInstance(List<String> list) {
        list.add("seen");
    }

    static void underAFixture(List<String> list) {
        list.add("seen");
    }

    static String capturedByAnInitialiser(int n) {
        return String.valueOf(n * 4);
    }

    static int capturedThroughAnInterface(int n) {
        return n * 6;
    }

    /** Its test checks the result, unless an earlier test has made it lenient. */
    static int toleratedAfterAnother(int n) {
        return n * 5;
    }
}
