package mutandis.worker;

import java.util.List;
import java.util.Set;

/** A test framework. A key names the smallest part of a suite that it can run alone. */
interface Framework {
    /** Only the adapter for the project's own framework is compiled. */
    static Framework named(String name) throws ReflectiveOperationException {
        return (Framework) Class.forName("mutandis.worker." + name).getDeclaredConstructor().newInstance();
    }

    /**
     * Hears of a call that the build's runner, or the framework under it, has made to a patched method. It notes in the
     * plan what the runner has chosen, and passes on what the tests do.
     */
    void observe(String point, Object[] values, Plan plan, Events events) throws ReflectiveOperationException;

    /** Runs the plan's tests of these families, as the build's runner did. */
    void runPlan(Plan plan, Set<String> families, ClassLoader loader, Events events) throws Exception;

    /** Runs some of the plan's tests. */
    void runKeys(Plan plan, List<String> keys, ClassLoader loader, Events events) throws Exception;

    /** Runs all tests that the classes of an {@code earlier} plan have now, and notes them in the plan as {@link #observe} would. */
    default void runAnew(Plan earlier, Plan plan, ClassLoader loader, Events events) throws ReflectiveOperationException {
        throw new UnsupportedOperationException();
    }

    /** Whether a runner that is given this class might find a test in it. */
    default boolean mayHoldTests(Class<?> type) {
        return true;
    }

    /** For a group that this adapter has opened. */
    Grouping grouping(Object group, Plan plan);

    /** Whether a group that this adapter has opened only holds the classes of tests. */
    default boolean isAnEngine(Object group) {
        return false;
    }

    /** Does once what the runner does once in a JVM, before its first test. */
    default void openSession(ClassLoader loader) throws ReflectiveOperationException {}

    /** A key without the parts that show a test's parameters, since those may read differently in each run. */
    default String family(String key) {
        return key;
    }
}
