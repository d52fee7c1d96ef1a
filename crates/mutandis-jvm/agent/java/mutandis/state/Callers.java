package mutandis.state;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Iterator;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The frames of the current thread, the innermost first. A whole stack trace would take longer than many a test. */
final class Callers {
    /** These are null on Java 8, for which this class is compiled. */
    private static Object walker;
    private static Method walk;
    private static Method toElement;

    static {
        try {
            if (!Owners.IS_JAVA_8) {
                Class<?> type = Class.forName("java.lang.StackWalker");
                walk = type.getMethod("walk", Function.class);
                toElement = Class.forName("java.lang.StackWalker$StackFrame").getMethod("toStackTraceElement");
                walker = type.getMethod("getInstance").invoke(null);
            }
        } catch (ReflectiveOperationException cause) {
            throw new IllegalStateException(cause);
        }
    }

    private Callers() {}

    /** {@code question} need read only as many frames as it wants. */
    static boolean satisfy(Predicate<Iterator<StackTraceElement>> question) throws ReflectiveOperationException {
        if (walker == null) {
            return question.test(Arrays.asList(new Throwable().getStackTrace()).iterator());
        }
        Function<Stream<?>, Boolean> reader = frames -> question.test(frames.map(Callers::elementOf).iterator());
        return (Boolean) walk.invoke(walker, reader);
    }

    private static StackTraceElement elementOf(Object frame) {
        try {
            return (StackTraceElement) toElement.invoke(frame);
        } catch (ReflectiveOperationException cause) {
            throw new IllegalStateException(cause);
        }
    }
}
