package mutandis.state;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A record of every cell that the roots lead to, and a journal of their changes. The cells are listed once, so a scan that
 * finds no change is a flat comparison.
 */
final class Heap {
    /** With more cells, or more elements in its arrays, a scan takes longer than most tests. */
    private static final int MOST_CELLS = 250_000;
    private static final long MOST_ELEMENTS = 32_000_000;
    private static final int LEAST_GARBAGE = 2000;
    private static final int SCANS_PER_COLLECTION = 10;

    /** Says why the heap can no longer be compared. */
    static final class Incomparable extends RuntimeException {
        private static final long serialVersionUID = 1;

        Incomparable(String reason) {
            super(reason, null, false, false);
        }
    }

    /** How a cell was before a change. */
    static final class Entry {
        final Cell cell;
        final Object[] values;
        final Object[] contents;
        final int version;

        Entry(Cell cell) {
            this.cell = cell;
            values = cell.values;
            contents = cell.contents;
            version = cell.version;
        }
    }

    final List<Entry> journal = new ArrayList<>();
    /** How often the journal has been emptied, after which no earlier length of it means anything. */
    int droppedJournals;
    /** It grows between tests, and so tells the objects that a test has made from those that it found. */
    int epoch = 1;
    /** Whether a cell that hides state has been reached since this was last cleared. */
    boolean hasMetHiddenState;
    /** Gives a further cell that belongs to an object, or null. */
    Function<Object, Cell> hiddenPart = Cells::ofPool;

    private final List<Cell> cells = new ArrayList<>();
    private final Set<Cell> roots = new HashSet<>();
    private final Map<Object, Cell> byObject = new IdentityHashMap<>();
    private final Map<Cell, Cell> hiddenParts = new IdentityHashMap<>();
    /** The cells whose contents are not yet recorded. */
    private final Deque<Cell> unfollowed = new ArrayDeque<>();
    private long elements;
    private int cellsInUse;
    /** How long the last collection of garbage took, and the scans since then. */
    private long collectingNanos;
    private long scanningNanos;
    /** The latest epoch of an object that an initialiser or a setting has come to hold, and that so outlasts an undo. */
    private int newestKept;

    Cell cellOf(Object object) {
        return byObject.get(object);
    }

    /** A number that is the same for this object in each JVM, as far as one is known. */
    long nameOf(Object object) {
        return Values.isValue(object) ? Values.digest(object) : byObject.containsKey(object) ? byObject.get(object).label : 0;
    }

    /** Records an object without what it leads to. */
    void addOpaque(Object object, String name) {
        if (object != null && !byObject.containsKey(object)) {
            Cell cell = new Cells.Probe(() -> new Object[0], null);
            byObject.put(object, cell);
            addRoot(cell, new Cell.Root(name, "", false, ""), Values.digestOfText(name), null);
        }
    }

    /** {@code values} are those that it counts as having had until now, if they are not its present ones. */
    void addRoot(Cell cell, Cell.Root root, long label, Object[] values) {
        roots.add(cell);
        add(cell, root, label, 0, values);
        follow(0);
    }

    void addSetting(String name, String reader, Cell cell) {
        addRoot(cell, new Cell.Root(name, "", false, reader), Values.digestOfText(name), null);
    }

    /** With {@code fromZero}, whatever the fields hold already counts as a change. */
    void addStaticFields(Class<?> type, List<DeclaredField> fields, boolean fromZero) {
        boolean isProjects = !fields.isEmpty() && Owners.isProject(type);
        for (DeclaredField field : fields) {
            Cells.StaticField cell = new Cells.StaticField(field);
            Cell.Root root = new Cell.Root(type.getName() + "." + field.name, type.getName(), isProjects, field.key);
            root.isReloaded = Owners.isReloaded(type.getClassLoader());
            roots.add(cell);
            add(cell, root, Values.digestOfText(root.name), 0, fromZero ? new Object[] {cell.slot.zero()} : null);
        }
        follow(0);
    }

    /** Forgets roots, and all that they have done. */
    void removeRoots(Set<? extends Cell> gone) {
        if (!gone.isEmpty()) {
            roots.removeAll(gone);
            cells.removeIf(gone::contains);
            journal.removeIf(entry -> gone.contains(entry.cell));
        }
    }

    /** Forgets the static fields of a reloaded trial's classes, and what only they lead to. */
    void removeReloaded() {
        Set<Cell> gone = new HashSet<>(roots);
        gone.removeIf(cell -> !cell.root.isReloaded);
        removeRoots(gone);
        dropUnreachableCells();
        Layout.forgetPassedOverClasses();
    }

    private void add(Cell cell, Cell.Root root, long label, int born, Object[] values) {
        cell.root = root;
        cell.label = label;
        cell.epoch = born;
        cell.values = values == null ? cell.read() : values;
        cell.contents = cell.contents(this);
        cell.original = cell.contents;
        elements += cell.length();
        cells.add(cell);
        unfollowed.add(cell);
    }

    private void follow(int born) {
        for (Cell cell = unfollowed.poll(); cell != null; cell = unfollowed.poll()) {
            long path = Values.mix(cell.label, cell.version);
            if (cell.owner == cell && cell.leadsOn() && !cell.hidesState) {
                for (int at = 0; at < cell.contents.length; at++) {
                    reach(cell.contents[at], cell.root, Values.mix(path, at), born);
                }
            }
            // The elements are known by now, so all else is a part of the collection.
            for (int at = 0; (cell.owner != cell || cell.contents != cell.values) && at < cell.values.length; at++) {
                Object value = cell.values[at];
                boolean isPart = value instanceof Object[] ? Array.getLength(value) > 0 : value != null && Layout.of(value.getClass()).isPart;
                Cell part = isPart ? reach(value, cell.root, path, born) : null;
                if (part != null) {
                    part.owner = cell.owner;
                }
            }
        }
    }

    /** Gives the object's cell if that is new. */
    private Cell reach(Object object, Cell.Root root, long label, int born) {
        if (Values.isValue(object)) {
            return null;
        } else if (byObject.containsKey(object)) {
            newestKept = Math.max(newestKept, born == 0 ? byObject.get(object).epoch : 0);
            return null;
        }
        boolean isOutsideTheHeap = object instanceof Buffer && ((Buffer) object).isDirect() && ((Buffer) object).capacity() > 0
                || object.getClass().getName().startsWith("jdk.internal.foreign.") && object.getClass().getName().matches(".*(Native|Mapped)MemorySegmentImpl");
        if (cells.size() > MOST_CELLS || elements + (object.getClass().isArray() ? Array.getLength(object) : 0) > MOST_ELEMENTS) {
            throw new Incomparable("static fields lead to too many objects, among them those of " + root.name);
        }
        Cell cell = Cells.of(object);
        cell.hidesState = isOutsideTheHeap || object instanceof ClassValue && root.isProjects;
        hasMetHiddenState |= cell.hidesState;
        byObject.put(object, cell);
        add(cell, root, label, born, null);
        Cell hidden = hiddenPart.apply(object);
        if (hidden != null) {
            hiddenParts.put(cell, hidden);
            add(hidden, root, Values.mix(label, -1), born, null);
        }
        return cell;
    }

    /** Adds to the journal each cell that has changed since the last scan. New objects count as made in the epoch {@code born}. */
    void scan(int born) {
        long started = System.nanoTime();
        Set<Cell> changed = null;
        for (int at = 0, count = cells.size(); at < count; at++) {
            Cell cell = cells.get(at);
            if (!cell.isUnchanged()) {
                changed = changed == null ? new LinkedHashSet<>() : changed;
                changed.add(cell.owner);
                changed.add(cell);
            }
        }
        scanningNanos += System.nanoTime() - started;
        if (changed == null) {
            return;
        }
        for (Cell cell : changed) {
            journal.add(new Entry(cell));
            cell.version += cell.changedIn == epoch ? 0 : 1;
            cell.changedIn = epoch;
            elements -= cell.length();
            cell.values = cell.read();
            elements += cell.length();
            cell.contents = cell.contents(this);
            unfollowed.add(cell);
        }
        follow(born);
    }

    /** The cells that were there in the epoch {@code then}, and that differ from how they were at this length of the journal. */
    List<Cell> changedSince(int length, int then) {
        Map<Cell, Entry> earliest = new LinkedHashMap<>();
        journal.subList(length, journal.size()).forEach(entry -> earliest.putIfAbsent(entry.cell, entry));
        List<Cell> changed = new ArrayList<>();
        earliest.forEach((cell, entry) -> {
            if (cell.owner == cell && cell.epoch < then && !Values.areSame(entry.contents, cell.contents)) {
                changed.add(cell);
            }
        });
        return changed;
    }

    /**
     * Objects from before the epoch {@code then} count by their labels, and newer ones by their structure. A mutant may have
     * shaped those of reloaded classes, so they count by both.
     */
    long digest(List<Cell> changed, int then) {
        List<Cell> queue = new ArrayList<>(changed);
        queue.sort(Comparator.comparingLong(cell -> cell.label));
        Map<Cell, Integer> numbers = new IdentityHashMap<>();
        long digest = 0;
        for (int at = 0; at < queue.size(); at++) {
            Cell cell = queue.get(at);
            digest = Values.mix(Values.mix(digest, at < changed.size() ? cell.label : 0), cell.contents.length);
            for (Object value : cell.contents) {
                Cell reached = byObject.get(value);
                if (reached == null) {
                    digest = Values.mix(digest, Values.isValue(value) ? Values.digest(value) : System.identityHashCode(value));
                } else if (reached.epoch < then && !reached.root.isReloaded) {
                    digest = Values.mix(digest, reached.label);
                } else {
                    digest = reached.epoch < then ? Values.mix(digest, reached.label) : digest;
                    if (numbers.putIfAbsent(reached, queue.size()) == null) {
                        queue.add(reached);
                        queue.addAll(hiddenParts.containsKey(reached) ? Collections.singleton(hiddenParts.get(reached)) : Collections.emptySet());
                    }
                    digest = Values.mix(Values.mix(digest, Layout.of(value.getClass()).digestOf(value)), numbers.get(reached));
                }
            }
        }
        return digest;
    }

    /** The first entry for each cell that {@code isWanted} picks, from this length of the journal on. */
    private List<Entry> earliestSince(int length, Predicate<Cell> isWanted) {
        Set<Cell> seen = new HashSet<>();
        List<Entry> entries = new ArrayList<>(journal.subList(length, journal.size()));
        entries.removeIf(entry -> !isWanted.test(entry.cell) || !seen.add(entry.cell));
        return entries;
    }

    /** Objects from the epoch {@code then} or later need not be put back, since nothing leads to them afterwards. */
    boolean canPutBack(int length, int then) {
        return earliestSince(length, cell -> cell.epoch < then).stream()
                .allMatch(entry -> entry.cell.canWrite(entry.values) || Values.areSame(entry.values, entry.cell.values));
    }

    /** Gives cells the values that they had at this length of the journal. The next scan sees that as any other change. */
    void putBack(int length, Predicate<Cell> isWanted) {
        List<Entry> entries = earliestSince(length, isWanted);
        Collections.reverse(entries);
        entries.stream().filter(entry -> entry.cell.canWrite(entry.values)).forEach(entry -> entry.cell.write(entry.values));
    }

    /** Puts back all cells, and shortens the journal to this length. It forgets the objects from the epoch {@code then} on. */
    void undo(int length, int then) {
        putBack(length, cell -> true);
        for (Entry entry : earliestSince(length, cell -> true)) {
            boolean isBack = entry.cell.canWrite(entry.values);
            entry.cell.values = isBack ? entry.values : entry.cell.values;
            entry.cell.contents = isBack ? entry.contents : entry.cell.contents;
            entry.cell.version = entry.version;
        }
        journal.subList(length, journal.size()).clear();
        Layout.forgetPassedOverClasses();
        if (newestKept >= then) {
            dropUnreachableCells();
        } else if (cells.removeIf(cell -> cell.epoch >= then)) {
            byObject.values().removeIf(cell -> cell.epoch >= then);
            hiddenParts.keySet().removeIf(cell -> cell.epoch >= then);
        }
    }

    /** Counts as no change what the journal has for some cells, from this length on. */
    void accept(int length, Predicate<Cell> isWanted) {
        for (Entry entry : earliestSince(length, isWanted)) {
            entry.cell.original = entry.cell.contents;
            entry.cell.version = entry.version;
        }
        journal.subList(length, journal.size()).removeIf(entry -> isWanted.test(entry.cell));
    }

    /**
     * Drops the cells that neither the roots nor the journal lead to, once the record has grown much, or once the scans since the
     * last time have taken many times as long as that does.
     */
    void collectGarbage() {
        boolean isDue = scanningNanos > SCANS_PER_COLLECTION * collectingNanos;
        if (isDue || cells.size() > cellsInUse + cellsInUse / 4 + LEAST_GARBAGE || elements > MOST_ELEMENTS / 2) {
            dropUnreachableCells();
        }
    }

    /** The cells that some of the roots lead to. */
    Set<Cell> reachedFrom(Predicate<Cell.Root> isWanted) {
        return reachedFrom(isWanted, new ArrayDeque<>());
    }

    /** The cells that these lead to. */
    Set<Cell> reachedFrom(List<Cell> starts) {
        Deque<Object[]> values = new ArrayDeque<>();
        starts.forEach(cell -> values.add(cell.values));
        return reachedFrom(root -> false, values);
    }

    boolean isRoot(Cell cell) {
        return roots.contains(cell);
    }

    /** Gives each cell with each that code can get from it. */
    void forEachLink(BiConsumer<Cell, Cell> link) {
        for (Cell cell : cells) {
            for (Object value : cell.followed()) {
                if (byObject.containsKey(value)) {
                    link.accept(cell, byObject.get(value));
                }
            }
            if (cell.variable != null) {
                link.accept(cell.variable, cell);
            }
        }
        hiddenParts.forEach(link);
    }

    /** {@code queue} has further values to start from. */
    private Set<Cell> reachedFrom(Predicate<Cell.Root> isWanted, Deque<Object[]> queue) {
        Set<Cell> inUse = new HashSet<>();
        List<Cell> locals = new ArrayList<>();
        for (Cell root : roots) {
            if (isWanted.test(root.root)) {
                inUse.add(root);
                queue.add(root.followed());
            } else if (root.variable != null) {
                locals.add(root);
            }
        }
        for (Object[] values = queue.poll(); values != null; values = queue.poll()) {
            for (Object value : values) {
                for (Cell cell = byObject.get(value); cell != null && inUse.add(cell); cell = hiddenParts.get(cell)) {
                    queue.add(cell.followed());
                }
            }
            if (queue.isEmpty()) {
                locals.stream().filter(local -> inUse.contains(local.variable) && inUse.add(local)).forEach(local -> queue.add(local.followed()));
            }
        }
        return inUse;
    }

    private void dropUnreachableCells() {
        long started = System.nanoTime();
        Deque<Object[]> earlierValues = new ArrayDeque<>();
        journal.forEach(entry -> earlierValues.add(entry.values));
        Set<Cell> inUse = reachedFrom(root -> true, earlierValues);
        cells.removeIf(cell -> !inUse.contains(cell));
        byObject.values().removeIf(cell -> !inUse.contains(cell));
        hiddenParts.keySet().retainAll(inUse);
        elements = cells.stream().mapToLong(Cell::length).sum();
        cellsInUse = cells.size();
        collectingNanos = System.nanoTime() - started;
        scanningNanos = 0;
    }

    /** Whether old values, which only the journal keeps, may soon fill the record. */
    boolean isCrowded() {
        return !journal.isEmpty() && (cells.size() + journal.size() > MOST_CELLS / 2 || elements > MOST_ELEMENTS / 2);
    }

    /**
     * Keeps only the first entry for each cell in a stretch of the journal, and none for objects from the epoch {@code then} on.
     * What the others lead to is then garbage. Gives the number of entries that have gone.
     */
    int shorten(int from, int to, int then) {
        Set<Cell> seen = new HashSet<>();
        int before = journal.size();
        journal.subList(from, to).removeIf(entry -> entry.cell.epoch >= then || !seen.add(entry.cell));
        return before - journal.size();
    }

    void dropJournal() {
        journal.clear();
        droppedJournals++;
        dropUnreachableCells();
    }

    /** The cells that some test has changed, and not changed back. */
    List<Cell> dirty() {
        List<Cell> dirty = new ArrayList<>();
        for (Cell cell : cells) {
            if (cell.contents != cell.original && cell.owner == cell && !Values.areSame(cell.contents, cell.original)) {
                dirty.add(cell);
            }
        }
        return dirty;
    }

    /** Lets all objects go. */
    void clear() {
        cells.clear();
        roots.clear();
        journal.clear();
        byObject.clear();
        hiddenParts.clear();
        unfollowed.clear();
    }
}
