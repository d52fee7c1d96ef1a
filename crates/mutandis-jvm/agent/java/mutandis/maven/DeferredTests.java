package mutandis.maven;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import mutandis.wire.Mailbox;
import mutandis.wire.Message;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.MavenExecutionException;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.plugin.Mojo;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.MojoFailureException;

/**
 * Puts off Surefire's runs until every module is built. It then waits for Mutandis to weave the classes, and lets
 * Surefire run with the agent that observes it. So one start of Maven serves for both the build and the baseline.
 */
public final class DeferredTests extends AbstractMavenLifecycleParticipant {
    private static final Queue<Run> RUNS = new ConcurrentLinkedQueue<>();

    private static final class Run {
        final String name;
        final MojoExecutionEvent event;
        /** Each later plugin gives the project the dependencies of its own scope. */
        final Set<Artifact> dependencies;

        Run(String name, MojoExecutionEvent event) {
            this.name = name;
            this.event = event;
            dependencies = event.getProject().getArtifacts();
        }
    }

    /** Made by Maven. */
    public DeferredTests() {}

    static void defer(String name, MojoExecutionEvent event) throws IllegalAccessException {
        if (!Boolean.TRUE.equals(Members.get(event.getMojo(), "skipTests"))) {
            Members.setIfPresent(event.getMojo(), "skipTests", true);
            RUNS.add(new Run(name, event));
        }
    }

    @Override
    public void afterSessionEnd(MavenSession session) throws MavenExecutionException {
        if (Extension.SESSION == null || session.getResult().hasExceptions()) {
            return;
        }
        try {
            Mailbox.post(new File(Extension.SESSION, "paused"), nothing -> {});
            Message resume = Mailbox.await(new File(Extension.SESSION, "resume"));
            stopWatchingLoads(resume.one("watch"));
            List<String> problems = new ArrayList<>();
            List<String> pickingMethods = new ArrayList<>();
            List<String> particular = new ArrayList<>();
            for (Run run : RUNS) {
                // A worker has the tests in the system's class loader.
                boolean isolatesTests = Boolean.FALSE.equals(Members.get(run.event.getMojo(), "useSystemClassLoader"));
                if (isolatesTests || TestChoice.isParticular(run.event.getMojo())) {
                    particular.add(run.name);
                }
                if (TestChoice.mayPickMethods(run.event.getMojo())) {
                    pickingMethods.add(run.name);
                }
                try {
                    observe(run, resume);
                } catch (MojoExecutionException | MojoFailureException | RuntimeException cause) {
                    System.out.println("[ERROR] " + cause);
                    problems.add(run.name + " " + cause);
                }
            }
            Mailbox.post(new File(Extension.SESSION, "done"), done -> {
                RUNS.forEach(run -> done.send("run", run.name));
                done.sendEach("problem", problems);
                done.sendEach("picksMethods", pickingMethods);
                done.sendEach("needsTheRunner", particular);
            });
        } catch (IOException | ReflectiveOperationException cause) {
            throw new MavenExecutionException("Mutandis cannot observe the tests", cause);
        }
    }

    /**
     * The tests must not inherit our options, which each JVM would announce on its standard error. Most versions of
     * Surefire cannot remove a variable, so it is removed from Maven's own.
     */
    @SuppressWarnings("unchecked")
    private static void stopWatchingLoads(String options) throws ReflectiveOperationException {
        Field writable = System.getenv().getClass().getDeclaredField("m");
        writable.setAccessible(true);
        ((Map<String, String>) writable.get(System.getenv()))
                .computeIfPresent("JAVA_TOOL_OPTIONS", (name, value) -> value.equals(options) ? null : value.replace(options, ""));
    }

    private static void observe(Run run, Message resume) throws IllegalAccessException, MojoExecutionException, MojoFailureException {
        Mojo surefire = run.event.getMojo();
        Members.setIfPresent(surefire, "skipTests", false);
        // Switches slow the tests down.
        Members.setIfPresent(surefire, "forkedProcessTimeoutInSeconds", 0);
        useOneForkAtATime(surefire);
        StringBuilder argLine = new StringBuilder();
        resume.all("option").forEach(option -> argLine.append('"').append(option).append("\" "));
        argLine.append("\"-javaagent:").append(resume.one("agent")).append("=,").append(run.name).append("\" ");
        Members.setIfPresent(surefire, "argLine", argLine.toString() + Members.get(surefire, "argLine"));

        run.event.getProject().setArtifacts(run.dependencies);
        run.event.getSession().setCurrentProject(run.event.getProject());
        ClassLoader mavens = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(surefire.getClass().getClassLoader());
        try {
            surefire.execute();
        } finally {
            Thread.currentThread().setContextClassLoader(mavens);
        }
    }

    /** All forks share one switch. Tests that would run inside Maven get a fork too, without the settings that Maven would ignore. */
    private static void useOneForkAtATime(Mojo surefire) throws IllegalAccessException {
        Object mode = Members.get(surefire, "forkMode");
        boolean runsInMaven = "0".equals(Members.get(surefire, "forkCount")) || Arrays.asList("never", "none").contains(mode);
        if (runsInMaven) {
            Members.setIfPresent(surefire, "argLine", "");
            Members.setIfPresent(surefire, "environmentVariables", new HashMap<>());
            Members.setIfPresent(surefire, "reuseForks", true);
        }
        if (runsInMaven || "perthread".equals(mode)) {
            Members.setIfPresent(surefire, "forkMode", "once");
        }
        Members.setIfPresent(surefire, "forkCount", "1");
    }
}
