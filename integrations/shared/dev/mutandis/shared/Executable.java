package dev.mutandis.shared;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Locale;

/** The executable as a Maven artifact. */
public final class Executable {
    private Executable() {}

    /** {@code group:name:version:classifier@extension}, split at the marks. It has the plugin's own version. */
    public static String[] coordinates() {
        String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).replace("mac os x", "osx");
        String processor = System.getProperty("os.arch").replace("amd64", "x86_64").replace("aarch64", "aarch_64");
        String version = Executable.class.getPackage().getImplementationVersion();
        return new String[] {"dev.mutandis", "mutandis-cli", version, system + "-" + processor, "exe"};
    }

    /** A repository keeps no permissions, so this gives a copy in {@code folder} that may be run. */
    public static File install(File artifact, File folder) throws IOException {
        Path copy = Files.createDirectories(folder.toPath()).resolve("mutandis");
        Files.copy(artifact.toPath(), copy, StandardCopyOption.REPLACE_EXISTING);
        Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rwxr-xr-x"));
        return copy.toFile();
    }
}
