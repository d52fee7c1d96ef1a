package dev.mutandis.gradle;

import dev.mutandis.shared.Executable;
import dev.mutandis.shared.Invocation;
import java.io.File;
import java.io.IOException;
import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.GradleException;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.ProjectLayout;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Internal;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.UntrackedTask;
import org.gradle.process.ExecOperations;

/** Runs one command of Mutandis in the project's folder. */
@UntrackedTask(because = "Mutandis knows better than Gradle which verdicts still hold")
public abstract class MutandisTask extends DefaultTask {
    @Internal
    public abstract Property<String> getCommand();

    @Internal
    public abstract Property<String> getMutant();

    @Internal
    public abstract Property<String> getReason();

    @Internal
    public abstract Property<String> getOperators();

    @Internal
    public abstract Property<Number> getThreshold();

    @Internal
    public abstract RegularFileProperty getExecutable();

    @Internal
    public abstract ConfigurableFileCollection getArtifact();

    @Internal
    public abstract DirectoryProperty getGradleHome();

    @Inject
    protected abstract ExecOperations getExecution();

    @Inject
    protected abstract ProjectLayout getLayout();

    @TaskAction
    public void run() throws IOException {
        Invocation invocation = new Invocation(getCommand().get(), "-P").with(
                getMutant().getOrNull(), getReason().getOrNull(), getOperators().getOrNull(), getThreshold().getOrNull());
        File executable = getExecutable().isPresent()
                ? getExecutable().get().getAsFile()
                : Executable.install(getArtifact().getSingleFile(), getTemporaryDir());
        int status = getExecution().exec(process -> {
            process.commandLine(invocation.line(executable));
            process.workingDir(getLayout().getProjectDirectory());
            process.environment(Invocation.variables(getGradleHome().getAsFile().getOrNull()));
            process.setIgnoreExitValue(true);
        }).getExitValue();
        if (status != 0) {
            throw new GradleException(invocation.failure(status));
        }
    }
}
