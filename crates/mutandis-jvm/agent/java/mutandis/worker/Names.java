package mutandis.worker;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import mutandis.wire.Message;

/** The build's filter on test names, and the names that Mutandis shows. */
final class Names {
    private final List<String> included;
    private final List<String> excluded;

    Names(Message suite) {
        included = suite.all("includeName");
        excluded = suite.all("excludeName");
    }

    /** As in Gradle, an include may name any class around the test, and an exclude only the outermost. */
    boolean admits(String className, String method) {
        boolean isIncluded = included.isEmpty();
        for (int end = className.length(); end > 0; end = className.lastIndexOf('$', end - 1)) {
            isIncluded |= matches(included, className.substring(0, end), method);
        }
        return isIncluded && !matches(excluded, className, method) && !matches(excluded, className.split("\\$")[0], null);
    }

    /** A pattern that starts with a capital letter is matched against a class's simple name. */
    private static boolean matches(List<String> patterns, String className, String method) {
        for (String pattern : patterns) {
            String name = Character.isUpperCase(pattern.charAt(0)) ? className.substring(className.lastIndexOf('.') + 1) : className;
            String expression = Pattern.quote(pattern).replace("*", "\\E.*\\Q");
            if (name.matches(expression) || method != null && (name + "." + method).matches(expression)) {
                return true;
            }
        }
        return false;
    }

    /** For keys that are a class, a tab, and a test. */
    static Map<String, Set<String>> byClass(List<String> keys) {
        Map<String, Set<String>> byClass = new LinkedHashMap<>();
        for (String key : keys) {
            String[] parts = key.split("\t", 2);
            byClass.computeIfAbsent(parts[0], absent -> new HashSet<>()).add(parts[1]);
        }
        return byClass;
    }

    static String of(String owner, String test) {
        return owner + " > " + (test.endsWith("()") ? test.substring(0, test.length() - 2) : test);
    }
}
