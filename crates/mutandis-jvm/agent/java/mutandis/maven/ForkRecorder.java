package mutandis.maven;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.StringReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import mutandis.wire.Wire;

/** A Java agent in Surefire's test JVM. It describes the run, then leaves that JVM no tests. */
public final class ForkRecorder {
    private static final String PROVIDER = "providerConfiguration";

    private ForkRecorder() {}

    public static void premain(String ignored) throws IOException {
        try (Wire record = new Wire(new File(System.getenv("MUTANDIS_FORK_RECORD")))) {
            describeProcess(record);
            for (File file : new File(System.getenv("MUTANDIS_FORK_FOLDER")).listFiles((folder, name) -> name.endsWith("tmp"))) {
                Properties properties = new Properties();
                try (InputStream input = Files.newInputStream(file.toPath())) {
                    properties.load(input);
                }
                if (properties.containsKey(PROVIDER)) {
                    describeTests(properties, record);
                    properties.keySet().removeIf(key -> key.toString().matches("(tc\\.|testSuiteXmlFiles)\\d+"));
                    properties.setProperty("failIfNoTests", "false");
                    try (OutputStream output = Files.newOutputStream(file.toPath())) {
                        properties.store(output, null);
                    }
                } else {
                    properties.forEach((key, value) -> record.send("jvmArgument", "-D" + key + "=" + value));
                }
            }
            record.send("go", "");
        }
    }

    private static void describeProcess(Wire record) {
        record.send("javaHome", System.getProperty("java.home"));
        record.send("folder", System.getProperty("user.dir"));
        record.send("classesPerProcess", System.getenv("MUTANDIS_FORK_CLASSES"));
        for (String argument : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
            if (!argument.startsWith("-javaagent:") || !argument.endsWith("mutandis-maven.jar")) {
                record.send("jvmArgument", argument);
            }
        }
        for (Map.Entry<String, String> variable : System.getenv().entrySet()) {
            record.send("environment", variable.getKey() + "=" + variable.getValue());
        }
    }

    private static void describeTests(Properties run, Wire record) throws IOException {
        String provider = run.getProperty(PROVIDER);
        // That provider also serves a project with no framework at all.
        boolean isJUnit3 = provider.endsWith(".JUnit3Provider") && numbered(run, "classPathUrl.").stream().anyMatch(jar -> jar.contains("/junit-"));
        if (!isJUnit3 && !provider.matches("org\\.apache\\.maven\\.surefire\\.(junit4|junitcore|junitplatform|testng)\\..*")) {
            record.send("unsupported", "Surefire runs the tests with " + provider);
        }
        for (String key : run.stringPropertyNames()) {
            if (key.matches("requestedTest|includes\\d+|excludes\\d+") && !TestChoice.namesTests() && run.getProperty(key).contains("#")) {
                record.send("unsupported", "Surefire selects single test methods");
            }
        }
        record.send("framework", isJUnit3 ? "JUnit3" : provider.contains("junitplatform") ? "JUnitPlatform" : provider.contains("testng") ? "TestNg" : "JUnit4");
        if (Boolean.parseBoolean(run.getProperty("enableAssertions"))) {
            record.send("jvmArgument", "-ea");
        }
        record.sendEach("classpath", numbered(run, "classPathUrl."));
        for (String jar : numbered(run, "surefireClassPathUrl.")) {
            if (!jar.contains("/org/apache/maven/")) {
                record.send("classpath", jar);
            }
        }
        List<String> classes = numbered(run, "tc.");
        if (run.getProperty("runOrder", "").endsWith("alphabetical")) {
            classes.sort(run.getProperty("runOrder").startsWith("reverse") ? (a, b) -> b.compareTo(a) : String::compareTo);
        }
        record.sendEach("class", classes);
        record.sendEach("suiteFile", numbered(run, "testSuiteXmlFiles"));
        record.sendEach("includeTag", split(run, "groups"));
        record.sendEach("excludeTag", split(run, "excludegroups"));
        record.sendEach("includeEngine", split(run, "includejunit5engines"));
        record.sendEach("excludeEngine", split(run, "excludejunit5engines"));
        record.sendEach("listener", split(run, "listener"));
        Properties parameters = new Properties();
        parameters.load(new StringReader(run.getProperty("configurationParameters", "")));
        parameters.forEach((key, value) -> record.send("parameter", key + "=" + value));
    }

    private static List<String> numbered(Properties run, String prefix) {
        List<String> values = new ArrayList<>();
        while (run.containsKey(prefix + values.size())) {
            values.add(run.getProperty(prefix + values.size()));
        }
        return values;
    }

    private static List<String> split(Properties run, String key) {
        List<String> values = new ArrayList<>(Arrays.asList(run.getProperty(key, "").trim().split("\\s*,\\s*")));
        values.remove("");
        return values;
    }
}
