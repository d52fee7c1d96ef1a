package dev.mutandis.maven;

import dev.mutandis.shared.Executable;
import dev.mutandis.shared.Invocation;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import javax.inject.Inject;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.project.MavenProject;
import org.eclipse.aether.RepositorySystem;
import org.eclipse.aether.artifact.DefaultArtifact;
import org.eclipse.aether.repository.RemoteRepository;
import org.eclipse.aether.resolution.ArtifactRequest;
import org.eclipse.aether.resolution.ArtifactResolutionException;

/** Runs the command of Mutandis that has the goal's name, in the project's folder. */
public abstract class CommandMojo extends AbstractMojo {
    /** Tries every mutant against the tests. */
    @Mojo(name = "run", aggregator = true)
    public static final class Run extends CommandMojo {}

    /** Shows a test that catches the mutant. */
    @Mojo(name = "explain", aggregator = true)
    public static final class Explain extends CommandMojo {}

    /** Fails unless the tests catch the mutant. */
    @Mojo(name = "verify", aggregator = true)
    public static final class Verify extends CommandMojo {}

    /** Records that no test needs to notice the mutant. */
    @Mojo(name = "ignore", aggregator = true)
    public static final class Ignore extends CommandMojo {}

    /** The lowest score that passes, in percent. */
    @Parameter(property = "mutandis.threshold")
    private Double threshold;

    /** Sets and names of operators, with commas between. */
    @Parameter(property = "mutandis.operators")
    private String operators;

    /** The mutant's id. */
    @Parameter(property = "mutandis.mutant")
    private String mutant;

    /** Why no test needs to notice the mutant. */
    @Parameter(property = "mutandis.reason")
    private String reason;

    /** An installed Mutandis, in place of the artifact. */
    @Parameter(property = "mutandis.executable")
    private File executable;

    @Parameter(defaultValue = "${session}", readonly = true)
    private MavenSession session;

    @Parameter(defaultValue = "${project}", readonly = true)
    private MavenProject project;

    @Parameter(defaultValue = "${mojoExecution}", readonly = true)
    private MojoExecution execution;

    @Parameter(defaultValue = "${maven.home}", readonly = true)
    private File mavenHome;

    @Inject
    private RepositorySystem repositories;

    @Override
    public void execute() throws MojoExecutionException, MojoFailureException {
        if (System.getenv(Invocation.INSIDE) != null) {
            return;
        }
        try {
            Invocation invocation = new Invocation(execution.getGoal(), "-D").with(mutant, reason, operators, threshold);
            int status = run(invocation.line(executable == null ? download() : executable));
            if (status != 0) {
                throw new MojoFailureException(invocation.failure(status));
            }
        } catch (IOException | InterruptedException | ArtifactResolutionException | IllegalArgumentException cause) {
            throw new MojoExecutionException(cause.getMessage(), cause);
        }
    }

    private File download() throws ArtifactResolutionException, IOException {
        String[] own = Executable.coordinates();
        List<RemoteRepository> remotes = new ArrayList<>(project.getRemotePluginRepositories());
        remotes.addAll(project.getRemoteProjectRepositories());
        ArtifactRequest request = new ArtifactRequest(new DefaultArtifact(own[0], own[1], own[3], own[4], own[2]), remotes, null);
        File artifact = repositories.resolveArtifact(session.getRepositorySession(), request).getArtifact().getFile();
        return Executable.install(artifact, new File(project.getBuild().getDirectory(), "mutandis"));
    }

    private int run(List<String> line) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(line).directory(project.getBasedir()).redirectErrorStream(true);
        builder.environment().putAll(Invocation.variables(mavenHome));
        // Maven's launcher sets these for this build. They would lead the builds of the copies back to it.
        builder.environment().remove("MAVEN_PROJECTBASEDIR");
        builder.environment().remove("MAVEN_CMD_LINE_ARGS");
        Process process = builder.start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
        try (BufferedReader output = new BufferedReader(new InputStreamReader(process.getInputStream(), StandardCharsets.UTF_8))) {
            output.lines().forEach(getLog()::info);
        }
        return process.waitFor();
    }
}
