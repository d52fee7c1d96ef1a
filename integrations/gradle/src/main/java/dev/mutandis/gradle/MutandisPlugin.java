package dev.mutandis.gradle;

import dev.mutandis.shared.Executable;
import dev.mutandis.shared.Invocation;
import java.util.Locale;
import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.artifacts.Configuration;
import org.gradle.api.provider.ProviderFactory;

/** Adds the {@code mutandis} block, and a task for each command. */
public class MutandisPlugin implements Plugin<Project> {
    @Override
    public void apply(Project project) {
        MutandisExtension extension = project.getExtensions().create("mutandis", MutandisExtension.class);
        register(project, extension, "Run", "Tries every mutant against the tests.");
        register(project, extension, "Explain", "Shows a test that catches -Pmutandis.mutant.");
        register(project, extension, "Verify", "Fails unless the tests catch -Pmutandis.mutant.");
        register(project, extension, "Ignore", "Ignores -Pmutandis.mutant, for -Pmutandis.reason.");
    }

    private static void register(Project project, MutandisExtension extension, String name, String description) {
        ProviderFactory providers = project.getProviders();
        project.getTasks().register("mutandis" + name, MutandisTask.class, task -> {
            task.setGroup("verification");
            task.setDescription(description);
            task.setEnabled(!providers.environmentVariable(Invocation.INSIDE).isPresent());
            task.getCommand().set(name.toLowerCase(Locale.ROOT));
            task.getMutant().set(providers.gradleProperty("mutandis.mutant"));
            task.getReason().set(providers.gradleProperty("mutandis.reason"));
            task.getOperators().set(providers.gradleProperty("mutandis.operators"));
            task.getThreshold().set(extension.getThreshold());
            task.getExecutable().set(extension.getExecutable());
            task.getGradleHome().set(project.getGradle().getGradleHomeDir());
            task.getArtifact().from(project.provider(
                    () -> extension.getExecutable().isPresent() ? project.files() : artifact(project)));
        });
    }

    private static Configuration artifact(Project project) {
        String notation = String.format("%s:%s:%s:%s@%s", (Object[]) Executable.coordinates());
        return project.getConfigurations().detachedConfiguration(project.getDependencies().create(notation));
    }
}
