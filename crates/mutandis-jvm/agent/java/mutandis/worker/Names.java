package mutandis.worker;

import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** The names that Mutandis shows, and the keys of JUnit 3 and 4. */
final class Names {
    private Names() {}

    /** For keys that are a class, a tab, and a test. */
    static Map<String, Set<String>> byClass(Collection<String> keys) {
        Map<String, Set<String>> byClass = new LinkedHashMap<>();
        for (String key : keys) {
            String[] parts = key.split("\t", 2);
            byClass.computeIfAbsent(parts[0], absent -> new HashSet<>()).add(parts[1]);
        }
        return byClass;
    }

    /** The class of a test that JUnit 3 or 4 has described as {@code method(Class)}, also inside a unique id. */
    static String classInDescription(String key) {
        int open = key.lastIndexOf('(');
        return key.substring(open + 1, Math.max(open + 1, key.lastIndexOf(')')));
    }

    static String of(String owner, String test) {
        return owner + " > " + (test.endsWith("()") ? test.substring(0, test.length() - 2) : test);
    }
}
