package mutandis.worker;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import mutandis.wire.Message;

/** The build's filter on test names, and the names that Mutandis shows. */
final class Names {
    private final List<String> included;
    private final List<String> excluded;

    Names(Message suite) {
        included = expressions(suite.all("includeName"));
        excluded = expressions(suite.all("excludeName"));
    }

    /** As in Gradle, a pattern that starts with a capital letter is matched against a class's simple name. */
    private static List<String> expressions(List<String> patterns) {
        List<String> expressions = new ArrayList<>();
        for (String pattern : patterns) {
            expressions.add((Character.isUpperCase(pattern.charAt(0)) ? "(.*\\.)?" : "") + Pattern.quote(pattern).replace("*", "\\E.*\\Q"));
        }
        return expressions;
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
