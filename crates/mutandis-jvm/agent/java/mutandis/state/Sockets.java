package mutandis.state;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashSet;
import java.util.Set;

/** Tells whether a socket that a test has opened is still open, and whether it has been used. */
final class Sockets {
    /** What was open just before a test's first socket. It is null while no test has one. */
    private volatile Set<String> others;
    /** What was open at the last call of {@link #takeUse}, if a test had a socket then. */
    private Set<String> earlier;
    private volatile boolean isUsed;

    void expectOne() {
        others = others == null ? open() : others;
    }

    boolean isAnyOpen() {
        others = others == null || others.containsAll(open()) ? null : others;
        return others != null;
    }

    /** Whether a use would tell anything new. */
    boolean awaitsAUse() {
        return others != null && !isUsed;
    }

    void noteUse() {
        isUsed = true;
    }

    /** Whether a socket that was open at the last call has been used or closed since. */
    boolean takeUse() {
        Set<String> now = others == null && earlier == null ? null : open();
        boolean wasUsed = earlier != null && (isUsed || !earlier.equals(now));
        isUsed = false;
        others = others == null || others.containsAll(now) ? null : others;
        earlier = others == null ? null : now;
        return wasUsed;
    }

    /** At the last call of {@link #takeUse}. */
    boolean wasAnyOpen() {
        return earlier != null;
    }

    /** Sockets and pipes. The selectors that the JDK keeps for its own use are neither. */
    private static Set<String> open() {
        Set<String> open = new HashSet<>();
        for (File descriptor : new File("/dev/fd").listFiles()) {
            try {
                BasicFileAttributes attributes = Files.readAttributes(descriptor.toPath(), BasicFileAttributes.class);
                boolean isNamed = Files.isSymbolicLink(descriptor.toPath());
                if (attributes.isOther() && (!isNamed || Files.readSymbolicLink(descriptor.toPath()).toString().startsWith("socket:"))) {
                    open.add(descriptor.getName() + " " + attributes.fileKey());
                }
            } catch (IOException closed) {
                continue;
            }
        }
        return open;
    }
}
