package mutandis.state;

import java.io.InputStream;
import java.io.PrintStream;
import java.security.Provider;
import java.security.Security;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.logging.Filter;
import java.util.logging.Formatter;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * The JDK's own settings, as cells. Reading some of them would fix their values or start a service, so those are added just
 * before their first change.
 */
final class Settings {
    /** The JDK sets it by itself, when it first needs the time zone. */
    static final String ZONE_PROPERTY = "user.timezone";
    static final String PROPERTIES = "properties";
    private static final String DEFAULTS = "default.*|the\\w+|factory|factory_builder|\\w+_factory_builder|fileNameMap|followRedirects|cookieHandler"
            + "|registeredDrivers|loginTimeout|logWriter|logStream|props";

    private final Heap heap;
    private final Set<Object> added = Collections.newSetFromMap(new IdentityHashMap<>());

    Settings(Heap heap) {
        this.heap = heap;
    }

    /** {@code tests} is the thread that runs the tests. */
    void addPlainOnes(Thread tests) {
        nameStandardStreams();
        heap.addSetting("streams", "java.lang.System", new Cells.Probe(() -> new Object[] {System.in, System.out, System.err}, streams -> {
            System.setIn((InputStream) streams[0]);
            System.setOut((PrintStream) streams[1]);
            System.setErr((PrintStream) streams[2]);
        }));
        heap.addSetting(PROPERTIES, "", new Cells.Probe(Settings::properties, Settings::setProperties) {
            @Override
            boolean leadsOn() {
                return false;
            }
        });
        Map<String, String> environment = System.getenv();
        heap.addSetting("environment", "java.lang.System", new Cells.Probe(() -> new Object[] {environment.hashCode(), System.getenv() == environment}, null));
        heap.addSetting("locale", "java.util.Locale", new Cells.Probe(
                () -> new Object[] {Locale.getDefault(), Locale.getDefault(Locale.Category.DISPLAY), Locale.getDefault(Locale.Category.FORMAT)}, locales -> {
                    Locale.setDefault((Locale) locales[0]);
                    Locale.setDefault(Locale.Category.DISPLAY, (Locale) locales[1]);
                    Locale.setDefault(Locale.Category.FORMAT, (Locale) locales[2]);
                }));
        heap.addSetting("thread", "java.lang.Thread", new Cells.Probe(
                () -> new Object[] {tests.getContextClassLoader(), tests.getName(), tests.getPriority(), handlerOf(tests), tests.isInterrupted()}, thread -> {
                    tests.setContextClassLoader((ClassLoader) thread[0]);
                    tests.setName((String) thread[1]);
                    tests.setPriority((Integer) thread[2]);
                    tests.setUncaughtExceptionHandler((Thread.UncaughtExceptionHandler) thread[3]);
                    Thread.interrupted();
                }));
    }

    /** What the tests print through the runner's streams is no state. */
    void nameStandardStreams() {
        heap.addOpaque(System.in, "standard input");
        heap.addOpaque(System.out, "standard output");
        heap.addOpaque(System.err, "standard error");
    }

    private static Object handlerOf(Thread thread) {
        return thread.getUncaughtExceptionHandler() == thread.getThreadGroup() ? null : thread.getUncaughtExceptionHandler();
    }

    /** Keys and values in turn, in the order of the keys. */
    private static Object[] properties() {
        List<Object[]> entries = new ArrayList<>();
        System.getProperties().forEach((key, value) -> entries.add(new Object[] {key, value}));
        entries.removeIf(entry -> ZONE_PROPERTY.equals(entry[0]));
        entries.sort((first, second) -> Integer.compare(first[0].hashCode(), second[0].hashCode()));
        Object[] flat = new Object[2 * entries.size()];
        Arrays.setAll(flat, at -> entries.get(at / 2)[at % 2]);
        return flat;
    }

    private static Map<Object, Object> asMap(Object[] properties) {
        Map<Object, Object> map = new HashMap<>();
        for (int at = 0; at < properties.length; at += 2) {
            map.put(properties[at], properties[at + 1]);
        }
        return map;
    }

    private static void setProperties(Object[] earlier) {
        Map<Object, Object> wanted = asMap(earlier);
        Properties properties = System.getProperties();
        properties.keySet().removeIf(key -> !wanted.containsKey(key) && !ZONE_PROPERTY.equals(key));
        properties.putAll(wanted);
    }

    /** The names of the system properties that their cell has lost, gained or changed. */
    static Set<String> changedProperties(Cell cell) {
        Map<Object, Object> before = asMap(cell.original);
        Map<Object, Object> now = asMap(cell.contents);
        Set<String> names = new java.util.HashSet<>();
        for (Map<Object, Object> side : Arrays.asList(before, now)) {
            side.keySet().stream().filter(key -> !java.util.Objects.equals(before.get(key), now.get(key))).forEach(key -> names.add(key.toString()));
        }
        return names;
    }

    void addTimeZone() {
        if (added.add(TimeZone.class)) {
            Map<String, TimeZone> seen = new HashMap<>();
            heap.addSetting("time zone", "java.util.TimeZone", new Cells.Probe(() -> {
                TimeZone zone = TimeZone.getDefault();
                String name = zone.getID() + " " + zone.getRawOffset() + " " + zone.getDSTSavings();
                seen.put(name, zone);
                return new Object[] {name};
            }, name -> TimeZone.setDefault(seen.get(name[0]))));
        }
    }

    void addProviders() {
        if (added.add(Provider.class)) {
            heap.addSetting("providers", "sun.security.jca.Providers", new Cells.Probe(Security::getProviders, providers -> {
                Arrays.stream(Security.getProviders()).forEach(provider -> Security.removeProvider(provider.getName()));
                Arrays.stream(providers).forEach(provider -> Security.addProvider((Provider) provider));
            }));
        }
    }

    /** For a class of the JDK that keeps defaults in its static fields. */
    void addDefaults(Class<?> type) {
        if (added.add(type)) {
            List<DeclaredField> fields = Layout.fieldsOf(type, true);
            fields.removeIf(field -> !field.name.matches(DEFAULTS) || field.type.isPrimitive() && field.isFinal());
            heap.addStaticFields(type, fields, false);
        }
    }

    void addObject(Object object) {
        if (heap.cellOf(object) == null) {
            heap.addSetting(object.getClass().getName(), "", new Cells.Probe(() -> new Object[] {object}, null));
        }
    }

    /** A JVM may lack the JDK's logging, so only this class names it. */
    static final class Logging {
        private Logging() {}

        /** A handler counts as a part of each logger that has it. One that is changed before any logger is can only be the root's. */
        static void add(Settings settings, Object subject) {
            Logger logger = subject instanceof Logger ? (Logger) subject : Logger.getLogger("");
            if (logger.getName() != null && settings.added.add(logger)) {
                settings.heap.addSetting("logger " + logger.getName(), Logger.class.getName(), new Cells.Probe(() -> read(logger), values -> write(logger, values)));
            }
        }

        private static Object[] read(Logger logger) {
            List<Object> values = new ArrayList<>(Arrays.asList(nameOf(logger.getLevel()), logger.getFilter(), logger.getUseParentHandlers()));
            for (Handler handler : logger.getHandlers()) {
                values.addAll(Arrays.asList(handler, nameOf(handler.getLevel()), handler.getFilter(), handler.getFormatter()));
            }
            return values.toArray();
        }

        private static String nameOf(Level level) {
            return level == null ? null : level.getName();
        }

        private static void write(Logger logger, Object[] values) {
            logger.setLevel(values[0] == null ? null : Level.parse((String) values[0]));
            logger.setFilter((Filter) values[1]);
            logger.setUseParentHandlers((Boolean) values[2]);
            Arrays.stream(logger.getHandlers()).forEach(logger::removeHandler);
            for (int at = 3; at < values.length; at += 4) {
                Handler handler = (Handler) values[at];
                handler.setLevel(Level.parse((String) values[at + 1]));
                handler.setFilter((Filter) values[at + 2]);
                if (values[at + 3] != null) {
                    handler.setFormatter((Formatter) values[at + 3]);
                }
                logger.addHandler(handler);
            }
        }
    }
}
