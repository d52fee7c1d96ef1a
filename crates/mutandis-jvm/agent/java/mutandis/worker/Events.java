package mutandis.worker;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import mutandis.state.SharedState;

/** What a framework reports while it runs. Calls may come from several threads. */
interface Events {
    /** A group of tests starts, which may have a fixture of its own. */
    void open(Object group);

    /** The tests of this open group may share an object that was made before it opened, such as their class's instance. */
    default void share(Object group) {}

    void close(Object group);

    /** The framework is about to make one instance for each test of a class, before any of them runs. */
    default void beginInstances() {}

    /** It has made them. The class is null if that has changed shared state, and so may affect any test. */
    default void endInstances(Class<?> type) {}

    /** These tests have left something in the static fields of {@code holders}. See {@link SharedState#holdersOfChange}. */
    default void left(List<String> keys, Supplier<Set<String>> holders) {}

    void begin(String key);

    void end(String key);

    /** Code has just decided that a test or a group is not to run. A mutant there might decide otherwise. */
    default void skip() {}

    /** Where the cases of the tests are counted. */
    Tally tally();

    /** The key is empty for a failure outside any test. */
    void fail(String key, String name, Throwable cause);

    /** Whether further tests can change the result. */
    boolean wantsMore();

    static String describe(Throwable cause) {
        StringWriter text = new StringWriter();
        try {
            cause.printStackTrace(new PrintWriter(text));
        } catch (RuntimeException | StackOverflowError mutatedMessage) {
            text.write(cause.getClass().getName());
        }
        StringBuffer trace = text.getBuffer();
        int kept = 8000;
        return trace.length() <= 2 * kept ? trace.toString() : trace.replace(kept, trace.length() - kept, "\n...\n").toString();
    }
}
