package mutandis.state;

import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import mutandis.state.Incidents.Span;

/**
 * All that one test can leave for another in this JVM, and in the files that it writes. It says what has changed since a
 * mark, and can undo that. A fault of its own never reaches a test: it gives up, and every change is unknown from then on.
 */
public final class SharedState {
    /** What {@link #changeSince} gives for no change, and for one that cannot be compared or undone. Any other is a digest. */
    public static final String NOTHING = "";
    public static final String UNKNOWN = "?";

    private static final String IRREVERSIBLE = "a change that cannot be undone";
    private static final int MOST_IDLE_THREADS = 200;
    /** A thread that holds a class loader's lock may need ours, while we need the loader's. */
    private static final int LOCK_SECONDS = 10;

    /** A moment between tests. */
    public static final class Mark {
        private int journal;
        private int epoch;
        private int[] incidents;
        private int idleThreads;
        private int droppedJournals;
        /** Why the state could not be compared then, or null. */
        private String obstacle;
        /** Whether tests had left a busy thread or an open socket. */
        private boolean hasLiveParts;

        private Mark() {}
    }

    private interface Work {
        void run() throws Exception;
    }

    private final Instrumentation jvm;
    private final ReentrantLock lock = new ReentrantLock();
    private final Heap heap = new Heap();
    private final Settings settings = new Settings(heap);
    private final WrittenFiles files = new WrittenFiles(heap);
    private final Incidents incidents = new Incidents();
    private final UnseenState unseen = new UnseenState(heap, incidents);
    private final ChannelCalls calls = new ChannelCalls(settings, files, unseen.sockets, incidents);
    private final Initialisers initialisers = new Initialisers(heap, incidents, this::scan, unseen.sockets::isAnyOpen);
    /** Pairs of a name and a loader, for classes that have static fields and no initialiser. */
    private final Queue<Object[]> plainClasses = new ConcurrentLinkedQueue<>();
    private Threads threads;
    private Mocks mocks;
    private volatile String defeat;
    private Mark base;
    /** The length of the journal at the last mark. */
    private int markedJournal;
    private volatile long nanos;

    SharedState(Instrumentation jvm) {
        this.jvm = jvm;
    }

    /** In a JVM without the agent, it has given up from the start. */
    public static SharedState ofThisJvm() {
        SharedState state = Hooks.state;
        if (state == null) {
            state = new SharedState(null);
            state.defeat = "this JVM is not watched";
        }
        return state;
    }

    void giveUp(String reason) {
        defeat = defeat == null ? reason : defeat;
    }

    /** Our own use of the JDK is not reported to us. */
    private void guarded(Work work) {
        if (defeat != null || lock.isHeldByCurrentThread()) {
            return;
        }
        long started = System.nanoTime();
        boolean wasInterrupted = false;
        try {
            if (!lock.tryLock()) {
                wasInterrupted = Thread.interrupted();
                if (!lock.tryLock(LOCK_SECONDS, TimeUnit.SECONDS)) {
                    giveUp("a thread of the tests is blocked");
                    return;
                }
            }
            if (defeat == null) {
                work.run();
            }
        } catch (Exception | LinkageError | VirtualMachineError cause) {
            defeat = defeat != null ? defeat : cause instanceof Heap.Incomparable ? cause.getMessage() : cause.toString();
        } finally {
            if (lock.isHeldByCurrentThread()) {
                nanos += System.nanoTime() - started;
                if (defeat != null) {
                    heap.clear();
                }
                lock.unlock();
            }
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /**
     * Call this on the thread that runs the tests, before the first. {@code dependent} names the classes whose initialisers
     * are known to read what tests change.
     */
    public void start(Collection<String> dependent) {
        guarded(() -> {
            initialisers.dependent.addAll(dependent);
            if (threads == null) {
                threads = new Threads(heap);
                keepUses();
                settings.addPlainOnes(Thread.currentThread());
            }
            scan(0);
            heap.accept(0, cell -> true);
            if (!initialisers.isAnyRunning()) {
                unseen.sealRoots();
            }
            base = now();
        });
    }

    /** The runner goes on setting up the JVM until its first test. What it has done to the JDK's settings is no change. */
    public void acceptTheRunnersSettings() {
        guarded(() -> {
            settings.nameStandardStreams();
            keepUses();
            scan(heap.epoch);
            heap.accept(0, cell -> cell.root.holder.isEmpty() && !WrittenFiles.isFile(cell));
        });
    }

    /** Call this after making objects that later tests get. */
    public void endPreparing() {
        guarded(this::keepUses);
    }

    private void keepUses() {
        initialisers.collectUses();
        unseen.keepUses();
    }

    public boolean hasGivenUp() {
        return defeat != null;
    }

    /** Ends all watching. */
    public void stop() {
        guarded(() -> giveUp("it has been stopped"));
    }

    /** {@code hits} counts how often the mutants that are on have run. */
    public void watchMutants(LongSupplier hits) {
        initialisers.mutantHits = hits;
    }

    public void watchInitialisers(Initialisers.Listener listener) {
        initialisers.listener = listener;
    }

    /** The time that it has taken from the tests, to compare and to patch classes. */
    public long nanos() {
        return nanos + StateAgent.NANOS.get();
    }

    /** The project's classes whose initialisers have changed nothing else, and read nothing that had changed. In their order. */
    public Set<String> harmlessClasses() {
        return initialisers.harmless;
    }

    /** The classes whose initialisers have read what a test had changed. */
    public Set<String> dependentClasses() {
        return initialisers.newlyDependent;
    }

    /** Counts the events after which this JVM cannot stand for the build's, such as a class that saw other state than there. */
    public int departures() {
        return incidents.departures;
    }

    private Mark now() {
        Mark mark = new Mark();
        mark.journal = heap.journal.size();
        mark.epoch = ++heap.epoch;
        mark.incidents = incidents.counts();
        mark.idleThreads = threads == null ? 0 : threads.idle;
        mark.droppedJournals = heap.droppedJournals;
        return mark;
    }

    private void scan(int born) {
        addPlainClasses();
        files.findNewFiles();
        heap.scan(born);
        while (threads != null && threads.findLocals()) {
            heap.scan(born);
        }
    }

    void expectPlainClass(String name, ClassLoader loader) {
        if (defeat == null) {
            plainClasses.add(new Object[] {name, loader});
        }
    }

    /** Asking a loader for a class that it is still defining would define it twice. */
    private void addPlainClasses() {
        for (Class<?> type : plainClasses.isEmpty() ? new Class<?>[0] : jvm.getAllLoadedClasses()) {
            if (!Owners.isJdk(type.getClassLoader()) && plainClasses.removeIf(plain -> plain[1] == type.getClassLoader() && plain[0].equals(type.getName()))) {
                List<DeclaredField> fields = Layout.fieldsOf(type, true);
                fields.removeIf(DeclaredField::isFinal);
                heap.addStaticFields(type, fields, true);
            }
        }
    }

    /** Compares all shared state. Call it between tests, or with {@code isQuiet} false while other tests still run. */
    public Mark mark(boolean isQuiet) {
        List<Thread> busy = new ArrayList<>();
        List<Thread> ending = new ArrayList<>();
        guarded(() -> {
            threads.passOverCurrent();
            busy.addAll(threads.busy());
            ending.addAll(threads.notWaitedFor(busy));
        });
        if (!ending.isEmpty()) {
            threads.waitFor(ending);
        }
        Mark[] mark = {new Mark()};
        guarded(() -> {
            if (!ending.isEmpty()) {
                busy.clear();
                busy.addAll(threads.busy());
            }
            if (isQuiet) {
                initialisers.abandon();
            }
            scan(heap.epoch);
            if (isQuiet) {
                files.settle();
            }
            initialisers.collectUses();
            unseen.noteUseOfMemory(markedJournal, !initialisers.isAnyRunning());
            unseen.noteUseOfLiveParts(busy, threads.live());
            heap.collectGarbage();
            mark[0] = now();
            markedJournal = mark[0].journal;
            mark[0].obstacle = threads.idle > MOST_IDLE_THREADS ? "too many threads are left" : null;
            mark[0].hasLiveParts = !busy.isEmpty() || unseen.sockets.wasAnyOpen();
        });
        mark[0].obstacle = defeat != null ? defeat : mark[0].obstacle;
        return mark[0];
    }

    boolean awaitsASocketsUse() {
        return unseen.sockets.awaitsAUse();
    }

    /** Call this when no mark between {@code first} and {@code recent} is still to be compared. Only {@code latest} comes after those. */
    public void forgetBetween(Mark first, Mark recent, Mark latest) {
        guarded(() -> {
            boolean isInTheJournal = recent.droppedJournals == heap.droppedJournals && latest.journal == heap.journal.size();
            int from = first.droppedJournals == heap.droppedJournals ? first.journal : 0;
            if (isInTheJournal && from < recent.journal && recent.journal < latest.journal && !initialisers.isAnyRunning()) {
                int gone = heap.shorten(from, recent.journal, first.epoch);
                recent.journal -= gone;
                latest.journal -= gone;
                markedJournal = latest.journal;
            }
        });
    }

    /** Call this when no earlier mark is still to be compared. A JVM whose journal has grown too long can no longer rewind. */
    public Mark tidied(Mark latest) {
        guarded(() -> {
            if (heap.isCrowded()) {
                heap.dropJournal();
                latest.journal = 0;
                latest.droppedJournals = heap.droppedJournals;
            }
        });
        return latest;
    }

    /** Why the change between two marks is unknown, or null. Incidents count if they last for {@code span}. */
    private String doubt(Mark before, Mark latest, Span span) {
        if (defeat != null || before.obstacle != null || latest.obstacle != null) {
            return defeat != null ? defeat : latest.obstacle != null ? latest.obstacle : before.obstacle;
        } else if (incidents.anySince(before.incidents, span)) {
            return incidents.last;
        }
        return before.droppedJournals == heap.droppedJournals && heap.canPutBack(before.journal, before.epoch) ? null : IRREVERSIBLE;
    }

    /** {@code latest} must be the last mark. */
    public String changeSince(Mark before, Mark latest) {
        String[] change = {UNKNOWN};
        guarded(() -> {
            if (doubt(before, latest, Span.TRIAL) == null) {
                List<Cell> changed = heap.changedSince(before.journal, before.epoch);
                int newThreads = Math.max(0, latest.idleThreads - before.idleThreads);
                change[0] = changed.isEmpty() && newThreads == 0 ? NOTHING : Long.toHexString(Values.mix(heap.digest(changed, before.epoch), newThreads));
            }
        });
        return change[0];
    }

    /** Names what has changed, for a log. */
    public String describeChange(Mark before, Mark latest) {
        String[] text = {defeat};
        guarded(() -> {
            String names = before.droppedJournals != heap.droppedJournals ? "" : heap.changedSince(before.journal, before.epoch).stream()
                    .map(cell -> cell.root.name).distinct().limit(5).collect(Collectors.joining(", "));
            String doubt = doubt(before, latest, Span.TRIAL);
            text[0] = doubt == null ? names.isEmpty() ? "idle threads" : names : doubt.equals(IRREVERSIBLE) ? doubt + " in " + names : doubt;
        });
        return text[0];
    }

    /**
     * The classes whose static fields lead to what has changed. {@link Uses#ANY_CLASS} is among them if the JDK now holds one
     * of the project's objects, which any code can then get.
     */
    public Set<String> holdersOfChange(Mark before, Mark latest) {
        Set<String> holders = new HashSet<>(Collections.singleton(Uses.ANY_CLASS));
        guarded(() -> {
            if (before.droppedJournals == latest.droppedJournals) {
                List<Cell> changed = heap.changedSince(before.journal, before.epoch);
                changed.stream().map(cell -> cell.root.holder).filter(holder -> !holder.isEmpty()).forEach(holders::add);
                changed.removeIf(cell -> !cell.root.holder.isEmpty() || !cell.leadsOn());
                if (heap.reachedFrom(changed).stream().noneMatch(cell -> cell.root.isProjects)) {
                    holders.remove(Uses.ANY_CLASS);
                }
            }
        });
        return holders;
    }

    /** Puts back all that has changed since a mark, if it can. Otherwise it puts back the JDK's settings alone. */
    public boolean undo(Mark before, Mark latest) {
        boolean[] isUndone = {false};
        guarded(() -> {
            if (mocks != null) {
                mocks.forgetUnfinishedCalls();
            }
            if (doubt(before, latest, Span.FILES) == null) {
                heap.undo(before.journal, before.epoch);
                isUndone[0] = true;
            } else if (before.droppedJournals == heap.droppedJournals) {
                heap.putBack(before.journal, cell -> cell.root.holder.isEmpty() && !WrittenFiles.isFile(cell));
            }
        });
        return isUndone[0] && defeat == null;
    }

    private boolean canReturnToTheStart(Mark latest) {
        return latest.obstacle == null && !latest.hasLiveParts && !incidents.anySince(base.incidents, Span.JVM) && heap.droppedJournals == base.droppedJournals;
    }

    /** Takes the JVM back to its start, if it can. The files are for Mutandis to put back. */
    public boolean rewind() {
        Mark latest = mark(true);
        boolean[] isDone = {false};
        guarded(() -> {
            files.forget();
            isDone[0] = canReturnToTheStart(latest) && heap.canPutBack(0, base.epoch);
            if (isDone[0]) {
                heap.undo(0, base.epoch);
                threads.forgetEndedThreads();
            }
        });
        return isDone[0] && defeat == null;
    }

    /** Makes the heap as a new JVM has it, and leaves the files. That is a change like any other, and so can be undone. */
    public boolean imitateNewJvm() {
        Mark latest = mark(true);
        boolean[] isDone = {false};
        guarded(() -> {
            isDone[0] = canReturnToTheStart(latest) && heap.canPutBack(0, base.epoch);
            if (isDone[0]) {
                heap.putBack(0, cell -> !WrittenFiles.isFile(cell) && cell.epoch < base.epoch);
            }
        });
        return isDone[0] && defeat == null;
    }

    /** Until {@link #endReloading}, the classes of this loader are compared too. Call it with the worker's own settings made. */
    public void beginReloading(ClassLoader loader) {
        guarded(() -> {
            Owners.reloader = loader;
            scan(heap.epoch);
            initialisers.beginReloading();
            takeUses();
        });
    }

    /** The classes that have been used since {@link #beginReloading}, and that its loader has not loaded. */
    public Stream<String> lastingClassesUsed() {
        return takeUses()[0].stream().mapToObj(use -> Uses.get(use).lastingClass).filter(Objects::nonNull).distinct();
    }

    /** Lets the loader's classes go. Call it after undoing their trial. */
    public void endReloading() {
        guarded(() -> {
            plainClasses.removeIf(plain -> Owners.isReloaded((ClassLoader) plain[1]));
            threads.forgetLocals(cell -> cell.root.isReloaded);
            heap.removeReloaded();
            initialisers.endReloading();
        });
        Owners.reloader = null;
    }

    /** The numbers of the {@link Uses} since the last call: all, and those outside any initialiser. */
    public BitSet[] takeUses() {
        initialisers.collectUses();
        return Uses.take();
    }

    void beginInitialiser(Class<?> type) {
        guarded(() -> initialisers.begin(type));
    }

    void endInitialiser(Class<?> type) {
        guarded(() -> initialisers.end(type));
    }

    /** The JDK also calls this while it links a lambda, so there is none here. */
    void noteRead(Channel channel, Object subject) {
        if (initialisers.isAnyRunning() && !isComparing()) {
            initialisers.noteRead(channel, subject);
        }
    }

    /** Whether this thread is at our own work. */
    boolean isComparing() {
        return lock.isHeldByCurrentThread();
    }

    void use(Channel channel, Object subject) {
        guarded(() -> {
            if (channel == Channel.MOCKITO && mocks == null) {
                mocks = new Mocks((Class<?>) subject, heap);
                heap.hiddenPart = object -> Cells.ofPool(object) != null ? Cells.ofPool(object) : mocks.partOf(object);
            } else if (channel != Channel.MOCKITO && threads != null) {
                calls.hear(channel, subject);
            }
        });
    }
}
