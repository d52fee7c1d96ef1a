package mutandis.worker;

import java.util.List;

/** A test framework. A key names the smallest part of a suite that it can run alone. */
interface Framework {
    /** Runs whatever tests these classes hold, as the build would. */
    void runClasses(List<Class<?>> classes, Events events) throws Exception;

    void runKeys(List<String> keys, ClassLoader loader, Events events) throws Exception;
}
