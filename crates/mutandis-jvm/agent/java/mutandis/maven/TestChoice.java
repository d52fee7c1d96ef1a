package mutandis.maven;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Narrows Surefire's tests to those that the user chose. Each variable holds one entry on each line. */
final class TestChoice {
    private static final List<String> USUAL_INCLUDES = Arrays.asList("**/Test*.java", "**/*Test.java", "**/*Tests.java", "**/*TestCase.java");
    private static final List<String> USUAL_EXCLUDES = Arrays.asList("**/*$*");

    private TestChoice() {}

    static List<String> chosen(String setting) {
        List<String> entries = new ArrayList<>(Arrays.asList(System.getenv("MUTANDIS_" + setting).split("\n")));
        entries.remove("");
        return entries;
    }

    static boolean namesTests() {
        return !chosen("ONLY_TEST").isEmpty() || !chosen("EXCLUDE_TEST").isEmpty();
    }

    static void apply(Object surefire) throws IllegalAccessException {
        if (!chosen("ONLY_TAG").isEmpty()) {
            Members.setIfPresent(surefire, "groups", String.join(",", chosen("ONLY_TAG")));
        }
        List<String> tags = chosen("EXCLUDE_TAG");
        if (!tags.isEmpty()) {
            Object own = Members.get(surefire, "excludedGroups");
            Members.setIfPresent(surefire, "excludedGroups", (own == null ? "" : own + ",") + String.join(",", tags));
        }
        if (namesTests()) {
            // This parameter overrides the includes and the excludes, so it must repeat them.
            List<String> patterns = new ArrayList<>();
            chosen("ONLY_TEST").forEach(name -> patterns.add(pattern(name)));
            if (patterns.isEmpty()) {
                own(surefire, "includes", USUAL_INCLUDES).forEach(include -> patterns.add(include.toString()));
            }
            own(surefire, "excludes", USUAL_EXCLUDES).forEach(exclude -> patterns.add("!" + exclude));
            chosen("EXCLUDE_TEST").forEach(name -> patterns.add("!" + pattern(name)));
            Members.setIfPresent(surefire, "test", String.join(",", patterns));
            Members.setIfPresent(surefire, "failIfNoSpecifiedTests", false);
        }
    }

    /** Whether Surefire might run the tests of a class, and still not run a new one there. */
    static boolean mayPickMethods(Object surefire) throws IllegalAccessException {
        String patterns = Members.get(surefire, "test") + "," + Members.get(surefire, "includes");
        return Members.get(surefire, "groups") != null || Members.get(surefire, "includesFile") != null || patterns.matches("(?s)(.*,)?[^!,]*#.*");
    }

    /** Whether it might leave out any test of a class that it runs, or run classes in another way than one after another. */
    static boolean isParticular(Object surefire) throws IllegalAccessException {
        for (String setting : Arrays.asList("excludedGroups", "excludesFile", "test", "parallel")) {
            if (Members.get(surefire, setting) != null && !Members.get(surefire, setting).toString().isEmpty()) {
                return true;
            }
        }
        String others = Members.get(surefire, "excludes") + "," + Members.get(surefire, "properties");
        return mayPickMethods(surefire) || others.matches("(?is).*(#|tags|groups).*");
    }

    private static List<?> own(Object surefire, String field, List<String> usual) throws IllegalAccessException {
        List<?> own = (List<?>) Members.get(surefire, field);
        return own == null || own.isEmpty() ? usual : own;
    }

    /** What follows a class's name is a method's. */
    private static String pattern(String name) {
        String[] parts = name.replaceFirst("((?:^|\\.)[\\p{Lu}*][^.]*)\\.([^.\\p{Lu}][^.]*)$", "$1#$2").split("#");
        return "**/" + parts[0].replace('.', '/').replaceFirst("/\\*$", "/**/*") + (parts.length > 1 ? "#" + parts[1] : "");
    }
}
