package mutandis.worker;

import java.util.List;
import mutandis.wire.Message;

/** The build's filter on test names, and the names that Mutandis shows. */
final class Names {
    private final List<String> included;
    private final List<String> excluded;

    Names(Message suite) {
        included = suite.all("includeName");
        excluded = suite.all("excludeName");
    }

    boolean admits(String className, String method) {
        return (included.isEmpty() || matches(included, className, method)) && !matches(excluded, className, method);
    }

    private static boolean matches(List<String> patterns, String className, String method) {
        for (String pattern : patterns) {
            if (className.matches(pattern) || className.split("\\$")[0].matches(pattern) || (className + "." + method).matches(pattern)) {
                return true;
            }
        }
        return false;
    }

    static String of(String owner, String test) {
        return owner + " > " + (test.endsWith("()") ? test.substring(0, test.length() - 2) : test);
    }
}
