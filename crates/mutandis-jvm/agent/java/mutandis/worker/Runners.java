package mutandis.worker;

import java.lang.reflect.Constructor;
import java.lang.reflect.Proxy;

/** Tells the code of Gradle and Surefire from that of the project, whose tests may use a test framework themselves. */
final class Runners {
    private Runners() {}

    static boolean owns(String className) {
        return className.startsWith("org.gradle.") || className.startsWith("org.apache.maven.surefire.");
    }

    /** Whether a listener only reports: it is the runner's, the framework's or ours. Gradle wraps some in a proxy. */
    static boolean isReporter(Object listener) {
        String name = listener.getClass().getName();
        return owns(name) || Proxy.isProxyClass(listener.getClass()) || name.matches("(org\\.junit|org\\.testng|mutandis)\\..*");
    }

    /** Whether the runner itself has called the patched method of {@code patched} that is now reporting. */
    static boolean called(Class<?> patched) {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            String name = frame.getClassName();
            if (!name.startsWith(patched.getName()) && !name.matches("(mutandis|java|jdk|sun)\\..*")) {
                return owns(name);
            }
        }
        return false;
    }

    /** Makes an object of a class that the build names, as the runners do. */
    static Object make(String className, ClassLoader loader) throws ReflectiveOperationException {
        Constructor<?> constructor = Class.forName(className, true, loader).getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }
}
