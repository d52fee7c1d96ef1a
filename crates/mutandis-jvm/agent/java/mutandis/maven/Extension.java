package mutandis.maven;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import mutandis.wire.Wire;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.plugin.MojoExecutionException;

/**
 * Runs inside Maven. It switches off warnings-as-errors, and when {@code MUTANDIS_RECORDS} names
 * a folder, it describes there each compilation and each test run, and runs no tests.
 */
public final class Extension implements MojoExecutionListener {
    private final String records = System.getenv("MUTANDIS_RECORDS");
    private int count;

    /** Made by Maven. */
    public Extension() {}

    @Override
    public void beforeMojoExecution(MojoExecutionEvent event) throws MojoExecutionException {
        Object mojo = event.getMojo();
        try {
            if (is(event, "kotlin-maven-plugin", "compile", "test-compile", "kapt", "test-kapt")) {
                dropWerror(mojo, "args");
                Members.setIfPresent(mojo, "useDaemon", false);
            } else if (is(event, "maven-compiler-plugin", "compile", "testCompile")) {
                dropWerror(mojo, "compilerArgs");
                Members.setIfPresent(mojo, "failOnWarning", false);
                if ("javac-with-errorprone".equals(Members.get(mojo, "compilerId"))) {
                    Members.setIfPresent(mojo, "compilerId", "javac");
                    // The plugin's class path holds Error Prone's own copy of javac.
                    Members.setIfPresent(mojo, "fork", true);
                }
                if ("-Werror".equals(Members.get(mojo, "compilerArgument"))) {
                    Members.setIfPresent(mojo, "compilerArgument", "");
                }
                if (Members.get(mojo, "compilerArguments") instanceof Map) {
                    ((Map<?, ?>) Members.get(mojo, "compilerArguments")).remove("Werror");
                }
                if (records != null) {
                    new JavacRecorder(event, () -> nextRecord("unit")).install();
                }
            } else if (is(event, "maven-surefire-plugin", "test")) {
                Members.setIfPresent(mojo, "disableXmlReport", false);
                Members.setIfPresent(mojo, "reportsDirectory", new File(System.getenv("MUTANDIS_RESULTS"), event.getProject().getArtifactId()));
                TestChoice.apply(mojo);
                Object own = Members.get(mojo, "argLine");
                Members.setIfPresent(mojo, "argLine", "\"-Djava.io.tmpdir=" + System.getenv("TMPDIR") + "\" " + (own == null ? "" : own));
                if (records != null) {
                    interceptFork(event);
                }
            }
        } catch (ReflectiveOperationException | URISyntaxException | IOException cause) {
            throw new MojoExecutionException("Mutandis cannot configure this plugin", cause);
        }
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent event) throws MojoExecutionException {
        if (records != null && is(event, "kotlin-maven-plugin", "compile", "test-compile")) {
            try (Wire record = new Wire(nextRecord("unit"))) {
                try {
                    describeCompilation(event, record);
                } catch (ReflectiveOperationException | URISyntaxException cause) {
                    record.send("unsupported", "this version of the Kotlin Maven plugin does not tell its settings: " + (cause.getCause() != null ? cause.getCause() : cause));
                }
                record.send("go", "");
            } catch (IOException cause) {
                throw new MojoExecutionException("Mutandis cannot describe this build", cause);
            }
        }
    }

    @Override
    public void afterExecutionFailure(MojoExecutionEvent event) {}

    private static boolean is(MojoExecutionEvent event, String plugin, String... goals) {
        return event.getExecution().getArtifactId().equals(plugin) && Arrays.asList(goals).contains(event.getExecution().getGoal());
    }

    private synchronized File nextRecord(String kind) {
        return new File(records, String.format("%05d.%s", count++, kind));
    }

    private static void dropWerror(Object mojo, String field) throws IllegalAccessException {
        Object arguments = Members.get(mojo, field);
        if (arguments instanceof List) {
            List<Object> kept = new ArrayList<>((List<?>) arguments);
            kept.removeIf(argument -> String.valueOf(argument).trim().matches("(?s)-Werror|-Xplugin:ErrorProne.*|-Xep.*|-Xdoclint.*"));
            Members.setIfPresent(mojo, field, kept);
        }
    }

    private static void describeCompilation(MojoExecutionEvent event, Wire record) throws ReflectiveOperationException, URISyntaxException {
        Object mojo = event.getMojo();
        if (Boolean.TRUE.equals(Members.get(mojo, "skip")) || Boolean.FALSE.equals(Members.call(mojo, "hasKotlinFilesInSources"))) {
            return;
        }
        List<?> roots = (List<?>) Members.call(mojo, "getSourceRoots");
        Object arguments = Members.call(mojo, "createCompilerArguments");
        Members.call(mojo, "configureCompilerArguments", arguments, Members.call(mojo, "createCompiler"), roots);
        URLClassLoader plugin = (URLClassLoader) mojo.getClass().getClassLoader();
        Class<?> common = plugin.loadClass("org.jetbrains.kotlin.cli.common.arguments.CommonToolArguments");
        Class<?> converter = plugin.loadClass("org.jetbrains.kotlin.compilerRunner.ArgumentUtils");
        record.sendEach("argument", (List<?>) converter.getMethod("convertArgumentsToStringList", common).invoke(null, arguments));
        record.sendEach("source", roots);
        for (URL jar : plugin.getURLs()) {
            record.send("compiler", new File(jar.toURI()));
        }
        record.send("language", "kotlin");
        record.send("name", event.getProject().getArtifactId() + ":" + event.getExecution().getGoal());
        record.send("role", event.getExecution().getGoal().equals("compile") ? "main" : "test");
        record.send("buildFolder", event.getProject().getBuild().getDirectory());
        record.send("javaHome", System.getProperty("java.home"));
    }

    /** Surefire works out the whole test run and starts its JVM, in which {@link ForkRecorder} notes it down. */
    private void interceptFork(MojoExecutionEvent event) throws ReflectiveOperationException, URISyntaxException {
        Object mojo = event.getMojo();
        Object mode = Members.get(mojo, "forkMode");
        boolean forksEachClass = Boolean.FALSE.equals(Members.get(mojo, "reuseForks")) || Arrays.asList("always", "pertest").contains(mode);
        Members.setIfPresent(mojo, "forkMode", "once");
        Members.setIfPresent(mojo, "forkCount", "1");
        Members.setIfPresent(mojo, "reuseForks", true);
        Members.setIfPresent(mojo, "useModulePath", false);
        Members.setIfPresent(mojo, "failIfNoTests", false);
        // Old versions keep the fork's files beside the reports.
        Members.setIfPresent(mojo, "reportsDirectory", new File(event.getProject().getBuild().getDirectory(), "surefire-reports"));

        Map<Object, Object> environment = new HashMap<>();
        Object own = Members.get(mojo, "environmentVariables");
        if (own != null) {
            environment.putAll((Map<?, ?>) own);
        }
        Object temp = Members.get(mojo, "tempDir");
        environment.put("MUTANDIS_FORK_FOLDER", new File(event.getProject().getBuild().getDirectory(), temp == null ? "surefire" : temp.toString()).getPath());
        environment.put("MUTANDIS_FORK_RECORD", nextRecord("suite").getPath());
        environment.put("MUTANDIS_FORK_CLASSES", forksEachClass ? "1" : "0");
        Members.setIfPresent(mojo, "environmentVariables", environment);
        File jar = new File(Extension.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        Members.setIfPresent(mojo, "argLine", "\"-javaagent:" + jar + "\" " + Members.get(mojo, "argLine"));
    }
}
