package mutandis.state;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The files that tests write, as cells. Each is read just before its first change, so one that ends as it began is no change. */
final class WrittenFiles {
    private static final long LARGEST_KEPT = 1 << 20;
    private static final Object[] ABSENT = {};
    private static final String FILE = "file";
    private static final String FOLDER = "folder";

    private final Heap heap;
    private final Cell.Root root = new Cell.Root("files", "", false, "");
    private final Map<Path, WrittenFile> files = new HashMap<>();
    /** Those that may have changed since the last test ended. */
    private final Set<WrittenFile> suspects = new HashSet<>();
    /** For each folder that is getting a file with a random name, the names that it had before. */
    private final Map<Path, List<String>> listings = new HashMap<>();

    WrittenFiles(Heap heap) {
        this.heap = heap;
    }

    static boolean isFile(Cell cell) {
        return cell instanceof WrittenFile;
    }

    static Path pathOf(Cell file) {
        return ((WrittenFile) file).path;
    }

    /** The subject is a path in any form, or a view of a file's attributes. */
    void expectChange(Object subject) {
        boolean isView = !(subject instanceof String || subject instanceof File || subject instanceof Path);
        Path path;
        try {
            path = Paths.get((isView ? Slot.of("sun.nio.fs.UnixFileAttributeViews$Basic", "file").read(subject) : subject).toString());
        } catch (java.nio.file.InvalidPathException willFail) {
            return;
        }
        path = path.toAbsolutePath().normalize();
        if (!path.startsWith("/proc") && (!path.startsWith("/dev") || path.startsWith("/dev/shm"))) {
            add(path);
            if (Files.isSymbolicLink(path) && Files.exists(path)) {
                try {
                    add(path.toRealPath());
                } catch (IOException cause) {
                    throw new UncheckedIOException(cause);
                }
            }
        }
    }

    void expectFileIn(File folder) {
        listings.computeIfAbsent(folder.toPath().toAbsolutePath().normalize(), WrittenFiles::namesIn);
    }

    private static List<String> namesIn(Path folder) {
        String[] names = folder.toFile().list();
        return names == null ? new ArrayList<>() : Arrays.asList(names);
    }

    private void add(Path path) {
        WrittenFile file = files.get(path);
        if (file == null) {
            List<String> before = listings.get(path.getParent());
            file = new WrittenFile(path);
            files.put(path, file);
            heap.addRoot(file, root, nameOf(path), before != null && !before.contains(path.getFileName().toString()) ? ABSENT : null);
        }
        suspects.add(file);
    }

    /** The JDK puts a long random number into a temporary name. */
    private static long nameOf(Path path) {
        return Values.digestOfText(path.toString().replaceAll("\\d{15,}", ""));
    }

    /** Call this before a scan. */
    void findNewFiles() {
        listings.forEach((folder, before) -> {
            Set<String> names = new HashSet<>(namesIn(folder));
            before.forEach(names::remove);
            names.forEach(name -> add(folder.resolve(name)));
        });
        listings.clear();
    }

    /** Call this between tests, after a scan. */
    void settle() {
        suspects.removeIf(file -> file.changedIn != 0);
        suspects.forEach(file -> files.remove(file.path));
        heap.removeRoots(suspects);
        suspects.clear();
    }

    /** For when Mutandis puts the files back. */
    void forget() {
        heap.removeRoots(new HashSet<>(files.values()));
        files.clear();
        suspects.clear();
        listings.clear();
    }

    private final class WrittenFile extends Cell {
        final Path path;

        WrittenFile(Path path) {
            this.path = path;
        }

        @Override
        boolean isUnchanged() {
            return !suspects.contains(this) || super.isUnchanged();
        }

        /** Its kind, its permissions, and what it holds. */
        @Override
        Object[] read() {
            try {
                PosixFileAttributes attributes = Files.readAttributes(path, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
                String permissions = PosixFilePermissions.toString(attributes.permissions());
                if (attributes.isDirectory()) {
                    return new Object[] {FOLDER, permissions};
                } else if (attributes.isSymbolicLink()) {
                    return new Object[] {"link", Files.readSymbolicLink(path).toString()};
                } else if (attributes.isRegularFile() && attributes.size() <= LARGEST_KEPT && Files.isReadable(path)) {
                    return new Object[] {FILE, permissions, new Values.Primitives(Files.readAllBytes(path))};
                }
                return new Object[] {"unread", permissions, attributes.size(), attributes.lastModifiedTime().toString()};
            } catch (IOException missing) {
                return ABSENT;
            }
        }

        /** The sandbox looks after what is outside the copy. A folder that is gone may have taken other files along. */
        @Override
        boolean canWrite(Object[] earlier) {
            boolean isPlain = values.length == 0 || values[0].equals(FILE) || values[0].equals(FOLDER) && earlier.length == 0;
            return path.toString().startsWith(Owners.home) && isPlain && (earlier.length == 0 || earlier[0].equals(FILE));
        }

        @Override
        void write(Object[] earlier) {
            try {
                if (earlier.length == 0) {
                    remove(path);
                } else {
                    Files.deleteIfExists(path);
                    Files.write(path, (byte[]) ((Values.Primitives) earlier[2]).array);
                    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString((String) earlier[1]));
                }
            } catch (IOException cause) {
                throw new UncheckedIOException(cause);
            }
        }

        private void remove(Path gone) throws IOException {
            if (Files.isDirectory(gone, LinkOption.NOFOLLOW_LINKS)) {
                for (String name : namesIn(gone)) {
                    remove(gone.resolve(name));
                }
            }
            Files.deleteIfExists(gone);
        }
    }
}
