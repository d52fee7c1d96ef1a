package mutandis.maven;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import mutandis.wire.Wire;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.project.MavenProject;

/**
 * Runs inside Maven. It switches off warnings-as-errors. When {@code MUTANDIS_SESSION} names a folder, it describes
 * each compilation there, and leaves the tests to {@link DeferredTests}.
 */
public final class Extension implements MojoExecutionListener {
    static final String SESSION = System.getenv("MUTANDIS_SESSION");
    /** A whole argument that is only the name of a property. */
    private static final Pattern PLACEHOLDER = Pattern.compile("(?<!\\S)[@$]\\{([^}]+)}(?!\\S)");

    private final Steps steps = new Steps();

    private int count;

    /** Made by Maven. */
    public Extension() {}

    @Override
    public void beforeMojoExecution(MojoExecutionEvent event) throws MojoExecutionException {
        Object mojo = event.getMojo();
        try {
            if (SESSION != null) {
                steps.begin(event);
            }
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
                if (SESSION != null) {
                    new JavacRecorder(event, this::nextRecord).install();
                }
            } else if (is(event, "maven-surefire-plugin", "test")) {
                configureSurefire(event);
            }
        } catch (ReflectiveOperationException | IOException cause) {
            throw new MojoExecutionException("Mutandis cannot configure this plugin", cause);
        }
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent event) throws MojoExecutionException {
        endStep(event);
        if (SESSION != null && is(event, "kotlin-maven-plugin", "compile", "test-compile")) {
            try (Wire record = new Wire(nextRecord())) {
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
    public void afterExecutionFailure(MojoExecutionEvent event) {
        endStep(event);
    }

    private void endStep(MojoExecutionEvent event) {
        try {
            if (SESSION != null) {
                steps.end(event);
            }
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    private static boolean is(MojoExecutionEvent event, String plugin, String... goals) {
        return event.getExecution().getArtifactId().equals(plugin) && Arrays.asList(goals).contains(event.getExecution().getGoal());
    }

    private synchronized File nextRecord() {
        return new File(SESSION, String.format("%05d.unit", count++));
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

    private static void configureSurefire(MojoExecutionEvent event) throws IllegalAccessException {
        Object mojo = event.getMojo();
        MavenProject project = event.getProject();
        String run = (project.getGroupId() + "_" + project.getArtifactId() + "_" + event.getExecution().getExecutionId()).replaceAll("[^\\w.-]", "_");
        Members.setIfPresent(mojo, "disableXmlReport", false);
        Members.setIfPresent(mojo, "reportsDirectory", new File(System.getenv("MUTANDIS_RESULTS"), run));
        // The tests after a flaky one must still run.
        Members.setIfPresent(mojo, "skipAfterFailureCount", 0);
        TestChoice.apply(mojo);
        Object argLine = Members.get(mojo, "argLine");
        String kept = argLine == null ? "" : withoutUnsetProperties(argLine.toString(), project);
        Members.setIfPresent(mojo, "argLine", "\"-Djava.io.tmpdir=" + System.getenv("TMPDIR") + "\" " + kept);
        if (SESSION != null) {
            DeferredTests.defer(run, event);
        }
    }

    /** A plugin that we have switched off, such as one for coverage, does not set the property that holds its agent. */
    private static String withoutUnsetProperties(String argLine, MavenProject project) {
        StringBuffer kept = new StringBuffer();
        Matcher placeholder = PLACEHOLDER.matcher(argLine);
        while (placeholder.find()) {
            placeholder.appendReplacement(kept, project.getProperties().containsKey(placeholder.group(1)) ? "$0" : "");
        }
        return placeholder.appendTail(kept).toString();
    }
}
