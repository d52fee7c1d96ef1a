package mutandis.state;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.BitSet;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * What one class's initialiser has read, by whatever calls. A class that reads what a test has changed keeps that for all later
 * tests.
 */
final class InitialiserReads {
    /** In place of a name, for code that takes all system properties at once. */
    private static final String ALL_PROPERTIES = "*";

    /** The numbers of its {@link Uses}. */
    final BitSet uses = new BitSet();
    /** The JDK's methods add to these, from any thread. */
    private final Map<String, Boolean> settings = new ConcurrentHashMap<>();
    private final Map<String, Boolean> properties = new ConcurrentHashMap<>();
    private final Map<String, Boolean> paths = new ConcurrentHashMap<>();

    /** The JDK also calls this while it links a lambda, so there is none here. */
    void note(Channel channel, Object subject) {
        if (channel == Channel.READ_SETTING) {
            settings.put(((Class<?>) subject).getName(), true);
        } else if (channel == Channel.READ_PROPERTY) {
            properties.put(subject == null ? ALL_PROPERTIES : (String) subject, true);
        } else if (subject != null) {
            paths.put(subject.toString(), true);
        }
    }

    /** An object counts as read if any static field that was read leads to it. */
    boolean includesAny(Collection<Cell> changed, Heap heap) {
        Set<String> classes = Uses.exposedClasses();
        classes.addAll(settings.keySet());
        if (uses.stream().mapToObj(Uses::get).anyMatch(use -> use.classes.contains(System.class.getName()))) {
            classes.add(System.class.getName());
        }
        Predicate<Cell.Root> isAFieldThatIsRead = Uses.readBy(uses);
        Predicate<Cell.Root> isRead = root -> root.holder.isEmpty() ? classes.contains(root.reader) : isAFieldThatIsRead.test(root);
        if (changed.stream().anyMatch(cell -> isRead.test(cell.root) || isAPropertyOrAFile(cell))) {
            return true;
        }
        Set<Cell> reached = heap.reachedFrom(isRead);
        return changed.stream().anyMatch(reached::contains);
    }

    private boolean isAPropertyOrAFile(Cell cell) {
        if (WrittenFiles.isFile(cell)) {
            Path written = WrittenFiles.pathOf(cell);
            return paths.keySet().stream().anyMatch(path -> isFileOrItsFolder(path, written));
        }
        return cell.root.name.equals(Settings.PROPERTIES)
                && (properties.containsKey(ALL_PROPERTIES) || Settings.changedProperties(cell).stream().anyMatch(properties::containsKey));
    }

    private static boolean isFileOrItsFolder(String text, Path written) {
        try {
            Path read = Paths.get(text).toAbsolutePath().normalize();
            return read.startsWith(written) || read.equals(written.getParent());
        } catch (InvalidPathException hasFailed) {
            return false;
        }
    }
}
