package mutandis.build;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.security.CodeSource;
import java.security.ProtectionDomain;

/**
 * A Java agent in every JVM of a build. It lists the classes that are loaded from the copy, and puts
 * any woven class that lies beside its jar in the place of the plain one.
 */
public final class LoadWatcher implements ClassFileTransformer {
    private final File home;
    /** The end of the home's path, which reads the same however a URL is escaped. */
    private final String mark;

    private LoadWatcher(File home) {
        this.home = home;
        mark = "/" + home.getParentFile().getName() + "/" + home.getName() + "/";
    }

    public static void premain(String ignored, Instrumentation jvm) throws URISyntaxException {
        File jar = new File(LoadWatcher.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        jvm.addTransformer(new LoadWatcher(jar.getParentFile()));
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> earlier, ProtectionDomain domain, byte[] plain) {
        CodeSource source = domain == null ? null : domain.getCodeSource();
        if (name == null || source == null || !String.valueOf(source.getLocation()).contains(mark)) {
            return null;
        }
        try (OutputStream list = new FileOutputStream(new File(home, "loaded-classes"), true)) {
            list.write((name + ".class\n").getBytes(StandardCharsets.UTF_8));
            File woven = new File(home, "woven-classes/" + name + ".class");
            return woven.isFile() ? Files.readAllBytes(woven.toPath()) : null;
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }
}
