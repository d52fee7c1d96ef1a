package mutandis.observe;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.ProtectionDomain;
import java.util.function.BiConsumer;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import mutandis.wire.Mailbox;
import mutandis.wire.Message;
import mutandis.wire.Wire;

/**
 * A Java agent in the test JVMs that Gradle and Surefire start. It patches the runner, to learn when its tests begin
 * and end, and the test frameworks, to learn what the runner asks of them.
 *
 * <p>Each such JVM is a fork, and gets a numbered folder beside this agent's jar. The code that understands a framework
 * must be compiled against the project's version of it, so the fork asks Mutandis for that adapter, and waits.
 */
public final class Observer implements ClassFileTransformer {
    private static final Pattern RUNNER = Pattern.compile("org[./]apache[./]maven[./]surefire[./](junit\\w*|testng)[./]\\w+Provider|org[./]gradle[./].*[./]TestWorker");
    /** Pairs of patterns: for the names of classes, and for those of their methods that are patched. */
    private static final Pattern[] POINTS = patterns(
            RUNNER.pattern(), "(invoke|execute)\\(L[^;]+;\\).*",
            "org/junit/platform/launcher/core/.*CompositeTestExecutionListener", "(testPlanExecution|execution)(Started|Finished|Skipped)\\(.*",
            "org/junit/platform/launcher/core/LauncherDiscoveryRequestBuilder", "configurationParameter\\(.*",
            "org/junit/runner/notification/RunNotifier|junit/framework/TestResult", "addListener\\(.*",
            "org/junit/internal/builders/AllDefaultPossibilitiesBuilder", "runnerForClass\\(.*",
            "org/apache/maven/surefire/common/junit3/JUnit3Reflector", "constructTestObject\\(.*",
            "org/testng/TestNG", "(run|addListener|set\\w+Factory\\w*)\\(.*",
            ".*Runner", "run\\(Lorg/junit/runner/notification/RunNotifier;\\)V");

    private static Observer instance;

    private final Instrumentation jvm;
    private final File jar;
    private final String run;
    private final String frameworkOfGradle;
    private final Message settings;
    private final ForkCommand command;
    private Object runner;
    private File folder;
    private long waitedMillis;
    private volatile BiConsumer<String, Object[]> adapter;

    private Observer(String[] arguments, Instrumentation jvm) throws IOException, ReflectiveOperationException, URISyntaxException {
        this.jvm = jvm;
        jar = new File(Observer.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        frameworkOfGradle = arguments[0];
        run = arguments[1];
        settings = Mailbox.await(new File(jar.getParentFile(), "resume"));
        command = new ForkCommand(jar, jvm);
    }

    /** The argument is the framework, if the runner does not show it, then a comma, and the name of the test run. */
    public static void premain(String argument, Instrumentation jvm) throws IOException, ReflectiveOperationException, URISyntaxException {
        instance = new Observer(argument.split(",", 2), jvm);
        jvm.addTransformer(instance);
    }

    private static Pattern[] patterns(String... texts) {
        Pattern[] patterns = new Pattern[texts.length];
        for (int at = 0; at < texts.length; at++) {
            patterns[at] = Pattern.compile(texts[at]);
        }
        return patterns;
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> earlier, ProtectionDomain domain, byte[] plain) {
        if (loader == null || name == null || earlier != null) {
            return null;
        }
        try {
            for (int at = 0; at < POINTS.length; at += 2) {
                if (POINTS[at].matcher(name).matches()) {
                    return ClassPatcher.wrap(name, plain, POINTS[at + 1]);
                }
            }
            return null;
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    static void reached(String point, Object[] values) {
        instance.handle(point, values);
    }

    /** Our own failure must not become the failure of a test. Mutandis learns of it from the file that is missing. */
    private void handle(String point, Object[] values) {
        try {
            if (runner == null && RUNNER.matcher(values[0].getClass().getName()).matches()) {
                runner = values[0];
                begin();
            } else if (values[0] == runner) {
                end();
            } else if (adapter != null) {
                adapter.accept(point, values);
            }
        } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError cause) {
            adapter = null;
            cause.printStackTrace();
        }
    }

    @SuppressWarnings("unchecked")
    private void begin() throws IOException, ReflectiveOperationException {
        String name = runner.getClass().getName();
        boolean isGradle = name.startsWith("org.gradle.");
        ClassLoader tests = isGradle ? ClassLoader.getSystemClassLoader() : runner.getClass().getClassLoader();
        String framework = isGradle ? frameworkOfGradle : frameworkOfProvider(name);
        for (int number = 0; folder == null || !folder.mkdir(); number++) {
            if (!jar.getParentFile().canWrite()) {
                throw new IOException("cannot write beside " + jar);
            }
            folder = new File(jar.getParentFile(), "fork-" + number);
        }
        command.noteStart(tests, !isGradle && runner.getClass().desiredAssertionStatus(), settings.all("runtime"));
        long asked = System.nanoTime();
        Mailbox.post(new File(folder, "question"), question -> {
            question.send("run", run);
            question.send("framework", framework);
            command.describeClasses(question);
        });
        Message answer = Mailbox.await(new File(folder, "answer"));
        waitedMillis = (System.nanoTime() - asked) / 1_000_000;
        for (String classes : answer.all("adapter")) {
            adapter = (BiConsumer<String, Object[]>) loaderOf(new File(classes), tests).loadClass("mutandis.worker.ObservedRun")
                    .getConstructor(File.class, String.class, ClassLoader.class).newInstance(folder, framework, tests);
        }
    }

    /** Where it can, the adapter joins the framework's own loader, since TestNG looks up some of its classes by name. */
    private ClassLoader loaderOf(File adapterJar, ClassLoader tests) throws IOException {
        if (tests != ClassLoader.getSystemClassLoader()) {
            return new URLClassLoader(new URL[] {jar.toURI().toURL(), adapterJar.toURI().toURL()}, tests);
        }
        jvm.appendToSystemClassLoaderSearch(new JarFile(adapterJar));
        return tests;
    }

    private static String frameworkOfProvider(String provider) {
        if (provider.contains(".junitplatform.")) {
            return "JUnitPlatform";
        }
        return provider.contains(".testng.") ? "TestNg" : provider.endsWith(".JUnit3Provider") ? "JUnit3" : "JUnit4";
    }

    private void end() throws IOException {
        BiConsumer<String, Object[]> ending = adapter;
        adapter = null;
        long millis = command.uptimeMillis() - waitedMillis;
        try (Wire record = new Wire(new File(folder, "command"))) {
            command.describe(record);
            record.send("milliseconds", millis);
        }
        if (ending != null) {
            ending.accept("end", new Object[] {!settings.all("replay").isEmpty(), millis});
        }
    }
}
