package __mutandis;

import java.lang.reflect.Array;
import java.util.Arrays;

/**
 * Switches the mutants of a table where it is read, and not where it is made. A table is a private static array or
 * collection of constants that no code can change.
 *
 * <p>So such a mutant does not run at load time. Its hits are the reads of its element, and of the table as a whole. A
 * table is known by its first site, and its sites follow each other.
 */
public final class Tables {
    /** Makes the edit of one mutant in a copy of the table, or gives a whole new table. */
    public interface Patch<T> {
        T apply(T copy, int site);
    }

    private static final class Table {
        final int first;
        /** For each site, the index of its element in the outermost array. */
        final int[] elements;
        final Patch<Object> patch;
        /** These count only during a trace, and never go down. */
        final long[] reads;
        long wholeReads;
        final long[] taken;
        View view;

        Table(int first, int[] elements, Patch<Object> patch) {
            this.first = first;
            this.elements = elements;
            this.patch = patch;
            reads = new long[elements[elements.length - 1] + 1];
            taken = new long[elements.length];
        }
    }

    /** A table under one setting of the switches. */
    private static final class View {
        final long setting = Switch.setting();
        /** For each element, its sites that are on or counted. It is empty if the table has none. */
        final int[][] sites;
        volatile Object mutated;

        View(Table table) {
            int[][] found = new int[table.reads.length][];
            boolean isIdle = true;
            for (int at = 0; at < table.elements.length; at++) {
                if (Switch.modeInFile(table.first + at) != Switch.OFF) {
                    int[] earlier = found[table.elements[at]];
                    int[] more = earlier == null ? new int[1] : Arrays.copyOf(earlier, earlier.length + 1);
                    more[more.length - 1] = table.first + at;
                    found[table.elements[at]] = more;
                    isIdle = false;
                }
            }
            sites = isIdle ? new int[0][] : found;
        }
    }

    private static final Table[] OF_SITE = new Table[Switch.sites()];

    private Tables() {}

    /** Called as the field gets its value. {@code elements} has a number for each site, with spaces between them. */
    @SuppressWarnings("unchecked")
    public static synchronized <T> T keep(int first, String elements, T value, Patch<T> patch) {
        if (OF_SITE[first] == null) {
            String[] words = elements.split(" ");
            int[] indices = new int[words.length];
            for (int at = 0; at < words.length; at++) {
                indices[at] = Integer.parseInt(words[at]);
            }
            Arrays.fill(OF_SITE, first, first + words.length, new Table(first, indices, (Patch<Object>) patch));
        }
        return value;
    }

    /** The table with the edits of the mutants that are on. */
    public static <T> T read(int first, int last, T value) {
        return Gate.admitsAny(first, last) ? mutated(OF_SITE[first], value) : value;
    }

    /** Counts a read of one element, and gives its index. */
    public static int at(int first, int last, int index) {
        if (Gate.isTracing() || Gate.admitsAny(first, last)) {
            countElement(OF_SITE[first], index);
        }
        return index;
    }

    /** Counts a read of every element, and gives the table as {@link #read} does. */
    public static <T> T whole(int first, int last, T value) {
        Table table = OF_SITE[first];
        if (table != null && Gate.isTracing()) {
            table.wholeReads++;
        } else if (table != null) {
            for (int[] sites : view(table).sites) {
                count(sites);
            }
        }
        return read(first, last, value);
    }

    /** What {@link #take} would give. */
    static long peek(int site) {
        Table table = OF_SITE[site];
        return table == null ? 0 : table.reads[table.elements[site - table.first]] + table.wholeReads - table.taken[site - table.first];
    }

    /** The site's hits in a trace since the last call. */
    static long take(int site) {
        Table table = OF_SITE[site];
        if (table == null) {
            return 0;
        }
        int at = site - table.first;
        long earlier = table.taken[at];
        table.taken[at] = table.reads[table.elements[at]] + table.wholeReads;
        // Threads that count at once may set a count back.
        return Math.abs(table.taken[at] - earlier);
    }

    /** Code that reads the field before it has its value finds no table. */
    private static void countElement(Table table, int index) {
        if (table == null || index < 0 || index >= table.reads.length) {
            return;
        }
        if (Gate.isTracing()) {
            table.reads[index]++;
            return;
        }
        int[][] sites = view(table).sites;
        if (sites.length != 0) {
            count(sites[index]);
        }
    }

    private static void count(int[] sites) {
        for (int at = 0; sites != null && at < sites.length; at++) {
            Switch.on(sites[at]);
        }
    }

    private static View view(Table table) {
        View view = table.view;
        return view != null && view.setting == Switch.setting() ? view : newView(table);
    }

    private static synchronized View newView(Table table) {
        if (table.view == null || table.view.setting != Switch.setting()) {
            table.view = new View(table);
        }
        return table.view;
    }

    @SuppressWarnings("unchecked")
    private static <T> T mutated(Table table, T value) {
        View view = table == null || value == null ? null : view(table);
        if (view == null || view.sites.length == 0) {
            return value;
        }
        Object mutated = view.mutated;
        return (T) (mutated != null ? mutated : patched(table, view, value));
    }

    private static synchronized Object patched(Table table, View view, Object value) {
        if (view.mutated == null) {
            Object copy = copyOf(value);
            for (int site = table.first; site < table.first + table.elements.length; site++) {
                copy = Switch.modeInFile(site) == Switch.ON ? table.patch.apply(copy, site) : copy;
            }
            view.mutated = copy;
        }
        return view.mutated;
    }

    private static Object copyOf(Object value) {
        if (value == null || !value.getClass().isArray()) {
            return value;
        }
        Object copy = Array.newInstance(value.getClass().getComponentType(), Array.getLength(value));
        for (int at = 0; at < Array.getLength(value); at++) {
            Array.set(copy, at, copyOf(Array.get(value, at)));
        }
        return copy;
    }
}
