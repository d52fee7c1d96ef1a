package mutandis.state;

import java.io.File;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Timer;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The kinds of cell in the heap. */
final class Cells {
    private Cells() {}

    /** For an object that is no value. */
    static Cell of(Object object) {
        if (object instanceof Object[]) {
            return new References((Object[]) object);
        } else if (object.getClass().isArray()) {
            return new PrimitiveArray(object);
        } else if (object instanceof StringBuilder) {
            return new Text((StringBuilder) object);
        } else if (object instanceof FileDescriptor) {
            return new Probe(() -> position((FileDescriptor) object), null);
        }
        return Layout.of(object.getClass()).isCollection ? new Elements(object) : new Fields(object);
    }

    /** The inside of a pool belongs to its threads. A program can tell only this of it. Null for any other object. */
    static Cell ofPool(Object object) {
        if (object instanceof ThreadPoolExecutor) {
            ThreadPoolExecutor pool = (ThreadPoolExecutor) object;
            return new Probe(() -> new Object[] {pool.isShutdown(), identities(pool.getQueue().toArray()), pool.getCorePoolSize(), pool.getMaximumPoolSize(),
                pool.getQueue().remainingCapacity(), pool.getKeepAliveTime(TimeUnit.NANOSECONDS)}, null);
        } else if (object instanceof ForkJoinPool) {
            return new Probe(() -> new Object[] {((ForkJoinPool) object).isShutdown(), ((ForkJoinPool) object).getParallelism()}, null);
        } else if (object instanceof Timer) {
            Object queue = Slot.of("java.util.Timer", "queue").read(object);
            Object thread = Slot.of("java.util.Timer", "thread").read(object);
            Slot tasks = Slot.of("java.util.TaskQueue", "queue");
            Slot isOpen = Slot.of("java.util.TimerThread", "newTasksMayBeScheduled");
            return new Probe(() -> new Object[] {identities((Object[]) tasks.read(queue)), isOpen.read(thread)}, null);
        }
        return null;
    }

    /** Tells the tasks of a queue from others, without leading to them. */
    private static long identities(Object[] tasks) {
        return Arrays.stream(tasks).mapToLong(System::identityHashCode).sum();
    }

    /** The system knows how far an open file has been read or written. Where it does not say, that may always have changed. */
    private static Object[] position(FileDescriptor descriptor) {
        long number = (Long) Slot.of("java.io.FileDescriptor", "fd").read(descriptor);
        if (number <= 2) {
            return new Object[] {number};
        }
        try {
            File file = new File("/proc/self/fd/" + number);
            String position = Files.readAllLines(Paths.get("/proc/self/fdinfo/" + number), StandardCharsets.ISO_8859_1).get(0);
            return new Object[] {number, position, file.length(), file.lastModified()};
        } catch (IOException otherSystem) {
            return new Object[] {System.nanoTime()};
        }
    }

    /** State that is read and written through methods. */
    static class Probe extends Cell {
        private final Supplier<Object[]> reader;
        private final Consumer<Object[]> writer;

        /** Without a writer, a change cannot be undone. */
        Probe(Supplier<Object[]> reader, Consumer<Object[]> writer) {
            this.reader = reader;
            this.writer = writer;
        }

        @Override
        Object[] read() {
            return reader.get();
        }

        @Override
        boolean canWrite(Object[] earlier) {
            return writer != null;
        }

        @Override
        void write(Object[] earlier) {
            writer.accept(earlier);
        }
    }

    static final class StaticField extends Cell {
        final Slot slot;
        private final Object base;
        private final boolean isFinal;

        StaticField(DeclaredField field) {
            slot = new Slot(field);
            base = Slot.baseOf(field);
            isFinal = field.isFinal();
        }

        @Override
        Object[] read() {
            return new Object[] {slot.read(base)};
        }

        @Override
        boolean isUnchanged() {
            return slot.holds(base, values[0]);
        }

        /** Compiled code may have taken in the value of a final field. */
        @Override
        boolean canWrite(Object[] earlier) {
            return !isFinal;
        }

        @Override
        void write(Object[] earlier) {
            slot.write(base, earlier[0]);
        }
    }

    private static class Fields extends Cell {
        final Object object;
        private final Slot[] slots;

        Fields(Object object) {
            this.object = object;
            slots = Layout.of(object.getClass()).slots;
        }

        @Override
        Object[] read() {
            Object[] read = new Object[slots.length];
            Arrays.setAll(read, at -> slots[at].read(object));
            return read;
        }

        @Override
        boolean isUnchanged() {
            for (int at = 0; at < slots.length; at++) {
                if (!slots[at].holds(object, values[at])) {
                    return false;
                }
            }
            return true;
        }

        @Override
        void write(Object[] earlier) {
            for (int at = 0; at < slots.length; at++) {
                slots[at].write(object, earlier[at]);
            }
        }
    }

    /** A collection of the JDK. Listing its elements runs none of their code. */
    private static final class Elements extends Fields {
        private static final Slot TABLE = Slot.of("java.util.HashMap", "table");
        private static final int FIRST_TABLE = 16;

        Elements(Object object) {
            super(object);
        }

        @Override
        Object[] contents(Heap heap) {
            if (object instanceof Collection) {
                return ((Collection<?>) object).toArray();
            }
            List<Object[]> entries = new ArrayList<>();
            ((Map<?, ?>) object).forEach((key, value) -> entries.add(new Object[] {key, value}));
            boolean isLinked = object instanceof LinkedHashMap;
            // Other keys may be placed by their addresses, and so come in another order in each JVM.
            if (!isLinked && !entries.stream().allMatch(entry -> entry[0] instanceof String || entry[0] instanceof Number)) {
                entries.sort(Comparator.comparingLong(entry -> heap.nameOf(entry[0])));
            }
            Object[] contents = new Object[2 * entries.size() + 1];
            for (int at = 0; at < entries.size(); at++) {
                System.arraycopy(entries.get(at), 0, contents, 2 * at, 2);
            }
            // A table that has grown lists later entries in another order.
            Object[] table = object instanceof HashMap && !isLinked ? (Object[]) TABLE.read(object) : null;
            contents[contents.length - 1] = (long) (table == null ? FIRST_TABLE : table.length);
            return contents;
        }
    }

    /** A program can tell a builder's text and its capacity, but not what its buffer still holds beyond the text. */
    private static final class Text extends Cell {
        private final StringBuilder builder;

        Text(StringBuilder builder) {
            this.builder = builder;
        }

        @Override
        Object[] read() {
            return new Object[] {builder.toString(), (long) builder.capacity()};
        }

        @Override
        boolean isUnchanged() {
            return builder.capacity() == (Long) values[1] && ((String) values[0]).contentEquals(builder);
        }

        @Override
        int length() {
            return ((String) values[0]).length();
        }

        @Override
        void write(Object[] earlier) {
            StringBuilder twin = new StringBuilder(((Long) earlier[1]).intValue()).append((String) earlier[0]);
            for (Slot slot : Layout.of(StringBuilder.class).slots) {
                slot.write(builder, slot.read(twin));
            }
        }
    }

    private static final class References extends Cell {
        private final Object[] array;

        References(Object[] array) {
            this.array = array;
        }

        @Override
        Object[] read() {
            return array.clone();
        }

        @Override
        int length() {
            return array.length;
        }

        @Override
        boolean isUnchanged() {
            for (int at = 0; at < array.length; at++) {
                if (array[at] != values[at]) {
                    return false;
                }
            }
            return true;
        }

        @Override
        void write(Object[] earlier) {
            System.arraycopy(earlier, 0, array, 0, array.length);
        }
    }

    private static final class PrimitiveArray extends Cell {
        private final Object array;

        PrimitiveArray(Object array) {
            this.array = array;
        }

        @Override
        Object[] read() {
            return new Object[] {new Values.Primitives(array)};
        }

        @Override
        int length() {
            return java.lang.reflect.Array.getLength(array);
        }

        @Override
        boolean isUnchanged() {
            return Objects.deepEquals(array, ((Values.Primitives) values[0]).array);
        }

        @Override
        void write(Object[] earlier) {
            System.arraycopy(((Values.Primitives) earlier[0]).array, 0, array, 0, java.lang.reflect.Array.getLength(array));
        }
    }
}
