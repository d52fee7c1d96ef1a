package mutandis.state;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;
import mutandis.state.Incidents.Span;

/**
 * Follows the initialisers of classes. The first use of a class is no change to shared state, as long as its initialiser reads
 * nothing that a test has changed, and changes only its own class.
 */
public final class Initialisers {
    /** Hears of the initialisers during a trace. */
    public interface Listener {
        /** An initialiser of the project is about to begin or end. {@code running} names those that have run since the last call. */
        void pause(List<String> running);

        /** An initialiser has ended or thrown, after these {@link Uses}. */
        void ended(String className, boolean isProjects, BitSet uses);

        /** A library's initialiser has run code of the project on behalf of these classes, and may keep anything that it got. */
        void escaped(List<String> running);
    }

    /** Comparing at each class's initialiser may take this long, and a third of the JVM's time beyond. */
    private static final long MOST_NANOS = 5_000_000_000L;

    /** An initialiser that is running. */
    private static final class Frame {
        final Class<?> type;
        final boolean isProjects;
        final boolean isReloaded;
        final Thread thread = Thread.currentThread();
        final InitialiserReads reads = new InitialiserReads();
        /** The cells that tests had changed before it. */
        List<Cell> dirty;
        /** The project's classes whose initialisers have ended inside it. */
        final List<String> initialised = new ArrayList<>();
        /** Whether the state is compared around it. Otherwise it is a part of an outer one, and has none of what follows. */
        boolean isCompared;
        int journal;
        int[] incidents;
        int threads;
        long hits;

        Frame(Class<?> type) {
            this.type = type;
            isProjects = Owners.isProject(type);
            isReloaded = Owners.isReloaded(type.getClassLoader());
        }

        Span span() {
            return isReloaded ? Span.TRIAL : Span.JVM;
        }
    }

    /** The project's classes whose initialisers have changed nothing else, and read nothing that had changed. In their order. */
    final Set<String> harmless = new LinkedHashSet<>();
    /** The classes whose initialisers read what tests change: in the baseline, and in this JVM. */
    final Set<String> dependent = new HashSet<>();
    final Set<String> newlyDependent = new LinkedHashSet<>();
    /** Counts how often the mutants that are on have run. */
    volatile LongSupplier mutantHits = () -> 0;
    volatile Listener listener;

    private final Heap heap;
    private final Incidents incidents;
    private final IntConsumer scan;
    private final BooleanSupplier isASocketOpen;
    /** The outermost comes first. */
    private final List<Frame> frames = new ArrayList<>();
    /** The same, for readers that hold no lock. */
    private volatile Frame[] running = {};
    /** What the worker itself has changed to start a reloaded trial. */
    private final Map<Cell, Object[]> setUp = new IdentityHashMap<>();
    private long since = System.nanoTime();
    private long nanos;

    /** {@code scan} compares all shared state, and takes the epoch for new objects. */
    Initialisers(Heap heap, Incidents incidents, IntConsumer scan, BooleanSupplier isASocketOpen) {
        this.heap = heap;
        this.incidents = incidents;
        this.scan = scan;
        this.isASocketOpen = isASocketOpen;
    }

    void noteRead(Channel channel, Object subject) {
        for (Frame frame : running) {
            frame.reads.note(channel, subject);
        }
    }

    boolean isAnyRunning() {
        return running.length > 0;
    }

    /** For the newly loaded classes, the state as it is now is that of a new JVM. */
    void beginReloading() {
        heap.dirty().forEach(cell -> setUp.put(cell, cell.contents));
        since = System.nanoTime();
        nanos = 0;
    }

    void endReloading() {
        setUp.clear();
    }

    void collectUses() {
        List<BitSet> uses = new ArrayList<>();
        for (Frame frame : running) {
            uses.add(frame.reads.uses);
        }
        Uses.collect(uses);
    }

    private List<String> runningInTheProject() {
        List<String> names = new ArrayList<>();
        frames.stream().filter(frame -> frame.isProjects).forEach(frame -> names.add(frame.type.getName()));
        return names;
    }

    private void pause(Frame frame) {
        collectUses();
        if (listener != null && frame.isProjects) {
            listener.pause(runningInTheProject());
        }
    }

    void begin(Class<?> type) {
        long started = System.nanoTime();
        Frame frame = new Frame(type);
        pause(frame);
        Frame outer = null;
        for (Frame earlier : frames) {
            outer = earlier.isCompared ? earlier : outer;
        }
        // A library's class outlasts the reloaded one that first uses it.
        frame.isCompared = outer == null || outer.isReloaded && !frame.isReloaded;
        if (frame.isCompared) {
            scan.accept(outer == null ? heap.epoch : 0);
            frame.journal = heap.journal.size();
            frame.incidents = incidents.counts();
            frame.threads = Thread.activeCount();
            frame.hits = mutantHits.getAsLong();
            frame.dirty = heap.dirty();
            frame.dirty.removeIf(cell -> frame.isReloaded && setUp.get(cell) == cell.contents);
        } else {
            frame.dirty = outer.dirty;
        }
        frames.add(frame);
        running = frames.toArray(new Frame[0]);
        nanos += System.nanoTime() - started;
        if (2 * nanos > MOST_NANOS + (System.nanoTime() - since) / 3) {
            throw new Heap.Incomparable("comparing takes too long");
        }
    }

    /** The fields of a class are recorded as its initialiser leaves them, so that what the test then does to them counts. */
    void end(Class<?> type) {
        heap.addStaticFields(type, Layout.fieldsOf(type, true), false);
        int at = frames.size() - 1;
        while (at >= 0 && frames.get(at).type != type) {
            at--;
        }
        if (at < 0) {
            return;
        }
        Frame frame = frames.get(at);
        // Any inner ones that are left have thrown, and this one has caught that.
        List<Frame> ended = new ArrayList<>(frames.subList(at, frames.size()));
        ended.removeIf(inner -> inner.thread != frame.thread);
        Collections.reverse(ended);
        ended.forEach(this::leave);
        if (frame.isProjects) {
            frames.stream().filter(outer -> outer.isCompared).forEach(outer -> outer.initialised.add(type.getName()));
        }
        if (!frame.isCompared) {
            return;
        }
        scan.accept(0);
        acceptWhatItChanged(frame);
        if (!frame.isReloaded && mutantHits.getAsLong() != frame.hits) {
            incidents.note("a mutant ran in the initialiser of " + type.getName(), Span.JVM);
        }
        boolean hasSeenFiles = frame.dirty.stream().anyMatch(WrittenFiles::isFile) || isASocketOpen.getAsBoolean();
        if (!incidents.anySince(frame.incidents, Span.TRIAL) && Thread.activeCount() <= frame.threads && !hasSeenFiles && frame.isProjects) {
            // The outer class goes first, so that classes which use each other see what they saw here.
            harmless.add(type.getName());
            harmless.addAll(frame.initialised);
        }
    }

    /** Call this when no test is running. An initialiser that is still open has thrown, or belongs to a thread that was left behind. */
    void abandon() {
        while (!frames.isEmpty()) {
            Frame frame = frames.get(frames.size() - 1);
            heap.addStaticFields(frame.type, Layout.fieldsOf(frame.type, true), false);
            leave(frame);
            incidents.note("the initialiser of " + frame.type.getName() + " has not ended", frame.span());
            if (frame.thread != Thread.currentThread()) {
                Uses.goBlind();
            }
        }
    }

    private void leave(Frame frame) {
        long started = System.nanoTime();
        String name = frame.type.getName();
        pause(frame);
        frames.remove(frame);
        running = frames.toArray(new Frame[0]);
        if (listener != null) {
            listener.ended(name, frame.isProjects, frame.reads.uses);
            if (!frame.isProjects && frame.reads.uses.stream().anyMatch(use -> Uses.get(use).isProjects)) {
                listener.escaped(runningInTheProject());
            }
        }
        if (dependent.contains(name) || !frame.dirty.isEmpty() && frame.reads.includesAny(frame.dirty, heap)) {
            incidents.departures += dependent.contains(name) || frame.isReloaded ? 0 : 1;
            newlyDependent.add(name);
            incidents.note("the initialiser of " + name + " reads what a test has changed", frame.span());
        }
        nanos += System.nanoTime() - started;
    }

    /**
     * An initialiser never runs again, so what it has changed must not be undone. That is a part of initialising if it stays
     * within the class, or within libraries. Otherwise a later test can tell whether the class has been used.
     */
    private void acceptWhatItChanged(Frame frame) {
        int from = Math.min(frame.journal, heap.journal.size());
        if (from == heap.journal.size()) {
            return;
        }
        String name = frame.type.getName();
        Collection<Cell.Root> changedEarlier = new HashSet<>();
        heap.journal.subList(0, from).forEach(entry -> changedEarlier.add(entry.cell.root));
        heap.accept(from, cell -> !changedEarlier.contains(cell.root) && !WrittenFiles.isFile(cell)
                && ((cell.root.holder + "$").startsWith(name + "$") || !frame.isProjects && !cell.root.isProjects));
        for (Cell cell : heap.changedSince(from, Integer.MAX_VALUE)) {
            incidents.note("the initialiser of " + name + " changes " + cell.root.name, frame.span());
        }
    }
}
