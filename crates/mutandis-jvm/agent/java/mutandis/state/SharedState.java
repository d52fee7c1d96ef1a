package mutandis.state;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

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
    /** Comparing at each class's initialiser may take this long, and a third of the JVM's time beyond. */
    private static final long INITIALISER_NANOS = 5_000_000_000L;

    /** A moment between tests. */
    public static final class Mark {
        private int journal;
        private int epoch;
        private int incidents;
        private int lastingIncidents;
        private int idleThreads;
        private int droppedJournals;
        /** Why the state could not be compared then, or null. */
        private String obstacle;

        private Mark() {}
    }

    private interface Work {
        void run() throws Exception;
    }

    private final Instrumentation jvm;
    private final ReentrantLock lock = new ReentrantLock();
    private final long created = System.nanoTime();
    private final Heap heap = new Heap();
    private final Settings settings = new Settings(heap);
    private final WrittenFiles files = new WrittenFiles(heap);
    private final Sockets sockets = new Sockets();
    /** Pairs of a name and a loader, for classes that have static fields and no initialiser. */
    private final Queue<Object[]> plainClasses = new ConcurrentLinkedQueue<>();
    /** The classes whose initialisers are running, the outermost first. */
    private final List<Class<?>> initialising = new ArrayList<>();
    private final Set<String> harmlessClasses = new LinkedHashSet<>();
    /** The classes whose initialisers read what tests change: in the baseline, and in this JVM. */
    private final Set<String> dependentClasses = new HashSet<>();
    private final Set<String> newlyDependent = new LinkedHashSet<>();
    private List<Cell> dirtyBeforeInitialiser = Collections.emptyList();
    private Threads threads;
    private Mocks mocks;
    private volatile String defeat;
    private volatile LongSupplier mutantHits = () -> 0;
    private Mark base;
    private int journalBeforeInitialiser;
    private int incidentsBeforeInitialiser;
    private int threadsBeforeInitialiser;
    private long hitsBeforeInitialiser;
    /** Counts the events that no digest can describe. The lasting ones also stay in the JVM when the files are put back. */
    private int incidents;
    private int lastingIncidents;
    private String lastIncident = "";
    private int droppedJournals;
    private int departures;
    private volatile long nanos;
    private long initialiserNanos;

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
            dependentClasses.addAll(dependent);
            if (threads == null) {
                threads = new Threads(heap);
                settings.addPlainOnes(Thread.currentThread());
            }
            scan(0);
            heap.accept(0, cell -> true);
            base = now();
        });
    }

    /** The runner goes on setting up the JVM until its first test. What it has done to the JDK's settings is no change. */
    public void acceptTheRunnersSettings() {
        guarded(() -> {
            settings.nameStandardStreams();
            scan(heap.epoch);
            heap.accept(0, cell -> cell.root.holder.isEmpty() && !WrittenFiles.isFile(cell));
        });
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
        mutantHits = hits;
    }

    /** The time that it has taken from the tests. */
    public long nanos() {
        return nanos;
    }

    /** The project's classes whose initialisers have changed nothing else, and read nothing that had changed. In their order. */
    public Set<String> harmlessClasses() {
        return harmlessClasses;
    }

    /** The classes whose initialisers have read what a test had changed. */
    public Set<String> dependentClasses() {
        return newlyDependent;
    }

    /** Counts the events after which this JVM cannot stand for the build's, such as a class that saw other state than there. */
    public int departures() {
        return departures;
    }

    private void noteIncident(String what, boolean isLasting) {
        incidents++;
        lastingIncidents += isLasting ? 1 : 0;
        lastIncident = what;
    }

    private Mark now() {
        Mark mark = new Mark();
        mark.journal = heap.journal.size();
        mark.epoch = ++heap.epoch;
        mark.incidents = incidents;
        mark.lastingIncidents = lastingIncidents;
        mark.idleThreads = threads == null ? 0 : threads.idle;
        mark.droppedJournals = droppedJournals;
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
                List<java.lang.reflect.Field> fields = Layout.fieldsOf(type, true);
                fields.removeIf(field -> Modifier.isFinal(field.getModifiers()));
                heap.addStaticFields(type, fields, true);
            }
        }
    }

    /** Compares all shared state. Call it between tests, or with {@code isQuiet} false while other tests still run. */
    public Mark mark(boolean isQuiet) {
        List<Thread> ending = new ArrayList<>();
        guarded(() -> {
            threads.passOverCurrent();
            ending.addAll(threads.newlyBusy());
        });
        if (!ending.isEmpty()) {
            Threads.waitFor(ending);
        }
        Mark[] mark = {new Mark()};
        guarded(() -> {
            List<Thread> busy = threads.busy();
            if (!initialising.isEmpty() && isQuiet) {
                noteIncident("the initialiser of " + initialising.get(0).getName() + " has not ended", true);
                initialising.forEach(type -> heap.addStaticFields(type, Layout.fieldsOf(type, true), false));
                initialising.clear();
            }
            scan(heap.epoch);
            if (isQuiet) {
                files.settle();
            }
            heap.collectGarbage();
            mark[0] = now();
            mark[0].obstacle = !busy.isEmpty() ? "the thread " + busy.get(0).getName() + " is running"
                    : threads.idle > MOST_IDLE_THREADS ? "too many threads are left" : sockets.isAnyOpen() ? "a socket is open" : null;
        });
        mark[0].obstacle = defeat != null ? defeat : mark[0].obstacle;
        return mark[0];
    }

    /** Call this when no earlier mark is still to be compared. A JVM whose journal has grown too long can no longer rewind. */
    public Mark tidied(Mark latest) {
        guarded(() -> {
            if (heap.isCrowded()) {
                heap.dropJournal();
                latest.journal = 0;
                latest.droppedJournals = ++droppedJournals;
            }
        });
        return latest;
    }

    /** Why the change between two marks is unknown, or null. */
    private String doubt(Mark before, Mark latest) {
        if (defeat != null || before.obstacle != null || latest.obstacle != null) {
            return defeat != null ? defeat : latest.obstacle != null ? latest.obstacle : before.obstacle;
        } else if (before.incidents != latest.incidents) {
            return lastIncident;
        }
        return before.droppedJournals == droppedJournals && heap.canPutBack(before.journal, before.epoch) ? null : IRREVERSIBLE;
    }

    /** {@code latest} must be the last mark. */
    public String changeSince(Mark before, Mark latest) {
        String[] change = {UNKNOWN};
        guarded(() -> {
            if (doubt(before, latest) == null) {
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
            String names = before.droppedJournals != droppedJournals ? "" : heap.changedSince(before.journal, before.epoch).stream()
                    .map(cell -> cell.root.name).distinct().limit(5).collect(Collectors.joining(", "));
            String doubt = doubt(before, latest);
            text[0] = doubt == null ? names.isEmpty() ? "idle threads" : names : doubt.equals(IRREVERSIBLE) ? doubt + " in " + names : doubt;
        });
        return text[0];
    }

    /** Puts back all that has changed since a mark, if it can. Otherwise it puts back the JDK's settings alone. */
    public boolean undo(Mark before, Mark latest) {
        boolean[] isUndone = {false};
        guarded(() -> {
            if (mocks != null) {
                mocks.forgetUnfinishedCalls();
            }
            if (doubt(before, latest) == null) {
                heap.undo(before.journal, before.epoch);
                isUndone[0] = true;
            } else if (before.droppedJournals == droppedJournals) {
                heap.putBack(before.journal, cell -> cell.root.holder.isEmpty() && !WrittenFiles.isFile(cell));
            }
        });
        return isUndone[0] && defeat == null;
    }

    private boolean canReturnToTheStart(Mark latest) {
        return latest.obstacle == null && base.lastingIncidents == lastingIncidents && droppedJournals == 0;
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

    void beginInitialiser(Class<?> type) {
        guarded(() -> {
            long started = System.nanoTime();
            if (initialising.isEmpty()) {
                scan(heap.epoch);
                journalBeforeInitialiser = heap.journal.size();
                incidentsBeforeInitialiser = incidents;
                threadsBeforeInitialiser = Thread.activeCount();
                hitsBeforeInitialiser = mutantHits.getAsLong();
                dirtyBeforeInitialiser = heap.dirty();
            }
            initialising.add(type);
            boolean readsAChange = !dirtyBeforeInitialiser.isEmpty() && dirtyBeforeInitialiser.stream().anyMatch(new InitialiserReads(type)::includes);
            if (readsAChange || dependentClasses.contains(type.getName())) {
                departures += dependentClasses.contains(type.getName()) ? 0 : 1;
                newlyDependent.add(type.getName());
                noteIncident("the initialiser of " + type.getName() + " reads what a test has changed", true);
            }
            initialiserNanos += System.nanoTime() - started;
            if (2 * initialiserNanos > INITIALISER_NANOS + (System.nanoTime() - created) / 3) {
                giveUp("comparing takes too long");
            }
        });
    }

    /** The fields of a class are recorded as its initialiser leaves them, so that what the test then does to them counts. */
    void endInitialiser(Class<?> type) {
        guarded(() -> {
            heap.addStaticFields(type, Layout.fieldsOf(type, true), false);
            if (initialising.isEmpty() || initialising.get(0) != type) {
                initialising.remove(type);
                return;
            }
            // Any that are left have thrown, and this one has caught that.
            initialising.clear();
            scan(0);
            acceptWhatItChanged(type);
            if (mutantHits.getAsLong() != hitsBeforeInitialiser) {
                noteIncident("a mutant ran in the initialiser of " + type.getName(), true);
            }
            boolean hasSeenFiles = dirtyBeforeInitialiser.stream().anyMatch(WrittenFiles::isFile) || sockets.isAnyOpen();
            if (incidentsBeforeInitialiser == incidents && Thread.activeCount() <= threadsBeforeInitialiser && !hasSeenFiles && Owners.isProject(type)) {
                harmlessClasses.add(type.getName());
            }
        });
    }

    /**
     * An initialiser never runs again, so what it has changed must not be undone. That is a part of initialising if it stays
     * within the class, or within libraries. Otherwise a later test can tell whether the class has been used.
     */
    private void acceptWhatItChanged(Class<?> type) {
        int from = Math.min(journalBeforeInitialiser, heap.journal.size());
        if (from == heap.journal.size()) {
            return;
        }
        Set<Cell.Root> changedEarlier = new HashSet<>();
        heap.journal.subList(0, from).forEach(entry -> changedEarlier.add(entry.cell.root));
        boolean isProjects = Owners.isProject(type);
        heap.accept(from, cell -> !changedEarlier.contains(cell.root) && !WrittenFiles.isFile(cell)
                && ((cell.root.holder + "$").startsWith(type.getName() + "$") || !isProjects && !cell.root.isProjects));
        for (Cell cell : heap.changedSince(from, Integer.MAX_VALUE)) {
            noteIncident("the initialiser of " + type.getName() + " changes " + cell.root.name, true);
        }
    }

    void use(Channel channel, Object subject) {
        guarded(() -> {
            if (channel == Channel.MOCKITO && mocks == null) {
                mocks = new Mocks((Class<?>) subject, heap);
                heap.hiddenPart = object -> Cells.ofPool(object) != null ? Cells.ofPool(object) : mocks.partOf(object);
            } else if (channel != Channel.MOCKITO && threads != null && !isPassedOver(channel)) {
                note(channel, subject);
            }
        });
    }

    /** Whether the runner has made the call. The JDK also sets up some of its own services, and frameworks theirs. */
    private static boolean isPassedOver(Channel channel) {
        if (channel == Channel.TIME_ZONE || channel == Channel.DEFAULTS || channel == Channel.PROVIDERS) {
            return false;
        }
        StackTraceElement[] frames = new Throwable().getStackTrace();
        int at = 0;
        while (!frames[at].getClassName().equals(Hooks.class.getName())) {
            at++;
        }
        String patched = frames[++at].getClassName();
        boolean isOnlyDirect = channel == Channel.NATIVE || channel == Channel.PROPERTY || channel == Channel.JDK_LOGGER;
        for (; at < frames.length; at++) {
            String caller = frames[at].getClassName();
            if (caller.equals(patched) || caller.matches("java\\.lang\\.(System|reflect\\..*|invoke\\..*)|(jdk\\.internal|sun)\\.reflect\\..*")) {
                continue;
            } else if (!Owners.isInJdk(caller)) {
                boolean isFrameworks = caller.startsWith("org.mockito.") || channel == Channel.LAUNCH_STORE && caller.matches("org\\.(junit|testng)\\..*")
                        || channel == Channel.HELD_OBJECT && !Owners.hasSharedStatics(caller) && frames[at].getMethodName().matches("begin|end|configure.*|<init>");
                return Owners.isTool(caller) || isFrameworks;
            } else if (isOnlyDirect || channel == Channel.REGISTER && caller.matches("java\\.lang\\.management\\..*|java\\.util\\.logging\\..*")) {
                return true;
            }
        }
        return isOnlyDirect || channel == Channel.REGISTER;
    }

    private void note(Channel channel, Object subject) {
        switch (channel) {
            case FILE:
            case OPENED_FILE:
            case RANDOM_ACCESS_FILE:
                files.expectChange(subject);
                break;
            case TEMPORARY_FILE:
                files.expectFileIn((File) subject);
                break;
            case SOCKET:
                sockets.expectOne();
                noteIncident("it opens a socket", false);
                break;
            case OUTSIDE:
                noteIncident("it starts a process, or writes where that cannot be seen", false);
                break;
            case NATIVE:
                giveUp("native code or memory is in use");
                break;
            case DEFAULTS:
                settings.addDefaults((Class<?>) subject);
                break;
            case PROVIDERS:
                settings.addProviders();
                break;
            case TIME_ZONE:
                settings.addTimeZone();
                break;
            case JDK_LOGGER:
                Settings.Logging.add(settings, subject);
                break;
            case HELD_OBJECT:
                settings.addObject(subject);
                break;
            case LAUNCH_STORE:
                departures++;
                noteIncident("it uses a store of its framework that all tests share", false);
                break;
            default:
                noteIncident("it changes a register of the JDK", true);
        }
    }
}
