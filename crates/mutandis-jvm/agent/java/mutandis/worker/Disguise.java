package mutandis.worker;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.Collection;
import java.util.Scanner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes a worker look like the build's runner, and finds the code that could still tell the two apart. */
final class Disguise {
    /** A class file that has one of these may depend on what only the runner's own JVM has. */
    private static final Pattern TELLING = Pattern.compile(String.join("|",
            // The runner has threads of its own, and its frames are under those of the framework.
            "getAllStackTraces|activeCount|java/lang/ThreadGroup|getStackTrace|java/lang/StackWalker",
            // It has another command line and garbage collector, and jars and files of its own.
            "java/lang/management/|java/lang/ProcessHandle|sun\\.java\\.command|(max|total|free)Memory|MANIFEST\\.MF|org\\.gradle\\.|surefire",
            // It may speak to its build tool through the standard descriptors, and must be able to end its JVM.
            "java/io/FileDescriptor|inheritIO|ProcessBuilder\\$Redirect|/dev/std|addShutdownHook|setSecurityManager"));

    private volatile boolean hasReadInput;

    /** Call this before any state is noted. */
    Disguise() {
        // Each runner has a subclass of its own.
        System.setOut(new PrintStream(System.out, true) {});
        System.setErr(new PrintStream(System.err, true) {});
        // Under Surefire, a test that reads this waits for ever or takes a command that is meant for the runner.
        System.setIn(new InputStream() {
            @Override
            public int read() {
                hasReadInput = true;
                return -1;
            }
        });
    }

    /** Throws if the tests have read the standard input, or if any of {@code classes} could see through the disguise. */
    void check(Collection<String> classes, ClassLoader loader) throws IOException {
        if (hasReadInput) {
            throw new IllegalStateException("a test reads the standard input");
        }
        for (String name : classes) {
            try (InputStream file = loader.getResourceAsStream(name.replace('.', '/') + ".class")) {
                Matcher found = TELLING.matcher(file == null ? "" : new Scanner(file, "ISO-8859-1").useDelimiter("\\A").next());
                if (found.find()) {
                    throw new IllegalStateException(name + " uses " + found.group() + ", which may depend on the runner");
                }
            }
        }
    }
}
