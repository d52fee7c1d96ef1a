package dev.mutandis.gradle;

import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.Property;

/** The {@code mutandis} block. All other settings are those of mutandis.toml. */
public abstract class MutandisExtension {
    /** The lowest score that passes, in percent. */
    public abstract Property<Number> getThreshold();

    /** An installed Mutandis, in place of the artifact. */
    public abstract RegularFileProperty getExecutable();
}
