package mutandis.observe;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.net.MalformedURLException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.jar.JarFile;
import mutandis.wire.Wire;

/** How this JVM was started and set up, so that Mutandis can start others like it. */
final class ForkCommand {
    private final File agent;
    private final Properties initialProperties = (Properties) System.getProperties().clone();
    private final Map<String, String> environment = new HashMap<>(System.getenv());
    private final List<String> addedArguments = new ArrayList<>();
    private final List<String> classPath = new ArrayList<>();
    /** Those that the runner has set since the start. */
    private final Map<String, String> properties = new HashMap<>();

    ForkCommand(File agent, Instrumentation jvm) throws ReflectiveOperationException {
        this.agent = agent;
        if (!modulePath().isEmpty()) {
            letModulesReadTheSwitch(jvm);
        }
    }

    private String modulePath() {
        return initialProperties.getProperty("jdk.module.path", "");
    }

    /** The switch is on the class path, which a named module does not read. This class is compiled for Java 8. */
    private void letModulesReadTheSwitch(Instrumentation jvm) throws ReflectiveOperationException {
        Class<?> layer = Class.forName("java.lang.ModuleLayer");
        Class<?> module = Class.forName("java.lang.Module");
        Set<Object> unnamed = Collections.singleton(Class.class.getMethod("getModule").invoke(ForkCommand.class));
        for (Object named : (Set<?>) layer.getMethod("modules").invoke(layer.getMethod("boot").invoke(null))) {
            String name = (String) module.getMethod("getName").invoke(named);
            if (!name.startsWith("java.") && !name.startsWith("jdk.")) {
                Instrumentation.class.getMethod("redefineModule", module, Set.class, Map.class, Map.class, Set.class, Map.class)
                        .invoke(jvm, named, unnamed, Collections.emptyMap(), Collections.emptyMap(), Collections.emptySet(), Collections.emptyMap());
                addedArguments.add("--add-reads=" + name + "=ALL-UNNAMED");
            }
        }
    }

    /** Called before any test can change a property. Child processes need the folders in {@code runtime} too. */
    void noteStart(ClassLoader tests, boolean enablesAssertions, List<String> runtime) throws IOException {
        if (enablesAssertions) {
            addedArguments.add("-ea");
        }
        for (String folder : runtime) {
            System.setProperty("java.class.path", System.getProperty("java.class.path") + File.pathSeparator + folder);
        }
        for (String key : System.getProperties().stringPropertyNames()) {
            if (key.equals("java.class.path") || !System.getProperty(key).equals(initialProperties.getProperty(key))) {
                properties.put(key, System.getProperty(key));
            }
        }
        addEntriesOf(tests);
    }

    private void addEntriesOf(ClassLoader loader) throws IOException {
        if (loader == null || loader == ClassLoader.getSystemClassLoader().getParent()) {
            return;
        }
        addEntriesOf(loader.getParent());
        if (loader instanceof URLClassLoader) {
            for (URL entry : ((URLClassLoader) loader).getURLs()) {
                add(fileOf(entry));
            }
        } else {
            for (String entry : initialProperties.getProperty("java.class.path").split(File.pathSeparator)) {
                add(new File(entry).getAbsoluteFile());
            }
        }
    }

    /** Surefire puts the class path into the manifest of a jar, which it deletes afterwards. */
    private void add(File entry) throws IOException {
        if (entry.getName().startsWith("surefirebooter")) {
            try (JarFile jar = new JarFile(entry)) {
                for (String listed : jar.getManifest().getMainAttributes().getValue("Class-Path").trim().split(" +")) {
                    add(fileOf(resolved(entry, listed)));
                }
            }
        } else if (!entry.equals(agent)) {
            classPath.add(entry.getPath());
        }
    }

    private static URL resolved(File jar, String listed) throws MalformedURLException {
        return jar.toURI().resolve(listed).toURL();
    }

    private static File fileOf(URL url) throws IOException {
        try {
            return new File(url.toURI());
        } catch (URISyntaxException unescaped) {
            return new File(URLDecoder.decode(url.getPath().replace("+", "%2B"), "UTF-8"));
        }
    }

    /** What an adapter must be compiled with. */
    void describeClasses(Wire record) {
        record.send("javaHome", initialProperties.getProperty("java.home"));
        record.sendEach("classpath", classPath);
        if (!modulePath().isEmpty()) {
            record.sendEach("modulePath", Arrays.asList(modulePath().split(File.pathSeparator)));
        }
    }

    long uptimeMillis() {
        return ManagementFactory.getRuntimeMXBean().getUptime();
    }

    void describe(Wire record) {
        record.send("largestHeap", Runtime.getRuntime().maxMemory());
        record.send("folder", initialProperties.getProperty("user.dir"));
        for (String argument : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
            if (!isOnlyForThisJvm(argument)) {
                record.send("jvmArgument", argument);
            }
        }
        record.sendEach("jvmArgument", addedArguments);
        environment.forEach((key, value) -> record.send("environment", key + "=" + value));
        // Gradle numbers its worker just before the first test.
        if (System.getProperty("org.gradle.test.worker") != null) {
            properties.put("org.gradle.test.worker", System.getProperty("org.gradle.test.worker"));
        }
        properties.forEach((key, value) -> record.send("property", key + "=" + value));
    }

    /** On Java 8, Gradle sets the class path through a security manager. An agent that a variable names would start twice. */
    private boolean isOnlyForThisJvm(String argument) {
        boolean isInVariable = environment.entrySet().stream().anyMatch(variable ->
                variable.getKey().matches("JAVA_TOOL_OPTIONS|JDK_JAVA_OPTIONS|_JAVA_OPTIONS") && variable.getValue().contains(argument));
        return argument.startsWith("-javaagent:" + agent)
                || argument.matches("-Djava\\.security\\.manager=.*org\\.gradle\\..*")
                || isInVariable && argument.matches("-(javaagent|agentlib|agentpath):.*");
    }
}
