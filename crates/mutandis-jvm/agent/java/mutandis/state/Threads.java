package mutandis.state;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** The live threads, and their values of the thread-local variables that shared state leads to. */
final class Threads {
    /** The JDK and the frameworks start these when they first need them. They count only while they run other code. */
    private static final Pattern SERVICES = Pattern.compile(
            "ForkJoinPool.*|process reaper.*|Attach Listener|Keep-Alive.*|Cleaner-\\d+|.*[cC]leaner.*|CompletableFutureDelayScheduler|VirtualThread-.*"
                    + "|Java2D Disposer|DefaultDispatcher-.*|kotlinx\\.coroutines\\..*|junit-.*|surefire-.*|TestNG.*|DestroyJavaVM");
    /** Those of them that may hold a task of the tests which is due later. */
    private static final Pattern MAY_SCHEDULE = Pattern.compile(".*([cC]leaner|[dD]elayScheduler).*");
    /** The name of our own threads. Asking for a stack stops the whole JVM, so theirs are never read. */
    private static final String OURS = "mutandis";
    /** How long a thread gets to end, if its test has not waited for that. */
    private static final int PATIENCE_MILLIS = 100;
    private static final Slot[] MAPS = {Slot.of("java.lang.Thread", "threadLocals"), Slot.of("java.lang.Thread", "inheritableThreadLocals")};
    private static final Slot TABLE = Slot.of("java.lang.ThreadLocal$ThreadLocalMap", "table");
    private static final Slot VALUE = Slot.of("java.lang.ThreadLocal$ThreadLocalMap$Entry", "value");

    private final Heap heap;
    private final Thread main = Thread.currentThread();
    /** The threads of the JVM, the runner and the framework. */
    private final Set<Thread> passedOver = Collections.newSetFromMap(new WeakHashMap<>());
    private final Set<Thread> waitedFor = Collections.newSetFromMap(new WeakHashMap<>());
    /** Where threads have been when their time to end was over, as a server's are while it waits for a client. */
    private final Set<List<StackTraceElement>> lastingStacks = ConcurrentHashMap.newKeySet();
    private final Stacks stacks = new Stacks();
    private final Map<Thread, Map<Object, Cell>> locals = new IdentityHashMap<>();
    /** The threads of pools and timers that tests have left with nothing to do. */
    int idle;

    Threads(Heap heap) {
        this.heap = heap;
        passedOver.addAll(live());
    }

    List<Thread> live() {
        ThreadGroup top = Thread.currentThread().getThreadGroup();
        while (top.getParent() != null) {
            top = top.getParent();
        }
        Thread[] threads = new Thread[top.activeCount() + 16];
        return Arrays.asList(threads).subList(0, top.enumerate(threads));
    }

    /** For a thread on which the framework reports. */
    void passOverCurrent() {
        passedOver.add(Thread.currentThread());
    }

    /** Those of these threads that have not yet been given time to end. */
    List<Thread> notWaitedFor(List<Thread> busy) {
        List<Thread> ending = new ArrayList<>(busy);
        ending.removeIf(thread -> !waitedFor.add(thread));
        return ending;
    }

    /** Call this with no lock held, since the threads may need it. A thread gets no more time once it is where another has stayed. */
    void waitFor(List<Thread> threads) {
        long deadline = System.currentTimeMillis() + PATIENCE_MILLIS;
        boolean wasInterrupted = Thread.interrupted();
        try {
            for (Thread thread : threads) {
                boolean isSettled = false;
                while (!isSettled) {
                    thread.join(2);
                    StackTraceElement[] frames = thread.getStackTrace();
                    isSettled = !thread.isAlive() || isIdle(thread, frames) || lastingStacks.contains(Arrays.asList(frames));
                    if (!isSettled && System.currentTimeMillis() >= deadline) {
                        lastingStacks.addAll(frames.length == 0 ? Collections.emptySet() : Collections.singleton(Arrays.asList(frames)));
                        isSettled = true;
                    }
                }
            }
        } catch (InterruptedException interrupted) {
            wasInterrupted = true;
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** A thread that has anything to do, now or later, keeps state on its stack, where it cannot be compared. */
    List<Thread> busy() {
        List<Thread> busy = new ArrayList<>();
        idle = 0;
        for (Thread thread : live()) {
            if (passedOver.contains(thread) || thread == Thread.currentThread() || thread.getName().equals(OURS)) {
                continue;
            }
            StackTraceElement[] frames = stacks.of(thread);
            if (Arrays.stream(frames).anyMatch(frame -> Owners.isTool(frame.getClassName())) && !runsSharedCode(frames)) {
                passedOver.add(thread);
            } else if (!isIdle(thread, frames)) {
                busy.addAll(thread.isAlive() ? Collections.singleton(thread) : Collections.emptySet());
            } else if (!SERVICES.matcher(thread.getName()).matches()) {
                idle++;
            }
        }
        return busy;
    }

    /** Gradle reads its messages through Kryo. A test's own use of that shows in the frames around it. */
    private static boolean runsSharedCode(StackTraceElement[] frames) {
        return Arrays.stream(frames).map(StackTraceElement::getClassName)
                .anyMatch(name -> !Owners.isInJdk(name) && Owners.hasSharedStatics(name) && !name.startsWith("com.esotericsoftware.kryo."));
    }

    private static boolean isIdle(Thread thread, StackTraceElement[] frames) {
        if (isIn(frames, "java.lang.ref.ReferenceQueue", "remove")) {
            return true;
        } else if (thread.getName().startsWith("kotlinx.coroutines.DefaultExecutor")) {
            return hasNoDelayedCoroutine(thread);
        } else if (MAY_SCHEDULE.matcher(thread.getName()).matches() && thread.getState() != Thread.State.WAITING) {
            return false;
        } else if (SERVICES.matcher(thread.getName()).matches()) {
            return !runsSharedCode(frames) && Arrays.stream(frames).noneMatch(frame -> frame.getMethodName().equals("waitForProcessExit"));
        }
        // A wait with a limit may be for a task that is due later.
        boolean waitsForEver = thread.getState() == Thread.State.WAITING;
        boolean mayHaveATaskDue = isIn(frames, "java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue", "take") || isIn(frames, "java.util.TimerThread", "mainLoop");
        boolean isInAPool = isIn(frames, "java.util.concurrent.ThreadPoolExecutor", "getTask") && thread.getState() == Thread.State.TIMED_WAITING;
        return mayHaveATaskDue ? waitsForEver && !runsSharedCode(frames) : isInAPool || waitsForEver && isIn(frames, "java.util.concurrent.ThreadPoolExecutor", "getTask");
    }

    /** The thread parks on its event loop, also for a while after the last delay has ended. */
    private static boolean hasNoDelayedCoroutine(Thread thread) {
        try {
            Object loop = LockSupport.getBlocker(thread);
            Method isEmpty = loop.getClass().getSuperclass().getDeclaredMethod("isEmpty");
            isEmpty.setAccessible(true);
            return (Boolean) isEmpty.invoke(loop);
        } catch (ReflectiveOperationException | RuntimeException runningOrUnknown) {
            return false;
        }
    }

    private static boolean isIn(StackTraceElement[] frames, String className, String method) {
        return Arrays.stream(frames).anyMatch(frame -> frame.getMethodName().equals(method) && frame.getClassName().equals(className));
    }

    /** Adds a cell for each value that has appeared, and says whether there was any. */
    boolean findLocals() {
        boolean hasFound = false;
        for (Thread thread : live()) {
            for (Slot slot : MAPS) {
                for (Object entry : entries(slot, thread)) {
                    Object key = entry == null ? null : ((java.lang.ref.Reference<?>) entry).get();
                    Cell variable = key == null ? null : heap.cellOf(key);
                    if (variable != null && !locals.computeIfAbsent(thread, absent -> new IdentityHashMap<>()).containsKey(key)) {
                        Cell local = new Local(thread, slot, (ThreadLocal<?>) key);
                        local.variable = variable;
                        locals.get(thread).put(key, local);
                        heap.addRoot(local, variable.root, Values.mix(variable.label, thread == main ? 1 : 2), new Object[0]);
                        hasFound = true;
                    }
                }
            }
        }
        return hasFound;
    }

    /** Call this only when no mark needs the journal to keep its length. */
    void forgetEndedThreads() {
        Set<Cell> gone = new HashSet<>();
        new HashMap<>(locals).keySet().stream().filter(thread -> !thread.isAlive()).forEach(thread -> gone.addAll(locals.remove(thread).values()));
        heap.removeRoots(gone);
    }

    /** Its caller removes the cells from the heap. */
    void forgetLocals(Predicate<Cell> isGone) {
        locals.values().forEach(cells -> cells.values().removeIf(isGone));
    }

    private static Object[] entries(Slot slot, Thread thread) {
        Object map = slot.read(thread);
        return map == null ? new Object[0] : (Object[]) TABLE.read(map);
    }

    /** Its values are empty where the thread has none. */
    private final class Local extends Cell {
        private final Thread thread;
        private final Slot map;
        private final ThreadLocal<Object> key;

        @SuppressWarnings("unchecked")
        Local(Thread thread, Slot map, ThreadLocal<?> key) {
            this.thread = thread;
            this.map = map;
            this.key = (ThreadLocal<Object>) key;
        }

        @Override
        Object[] read() {
            // A variable with no initial value stores null when it is read.
            boolean startsAsNull = key.getClass() == ThreadLocal.class || key.getClass() == InheritableThreadLocal.class;
            for (Object entry : thread.isAlive() ? entries(map, thread) : new Object[0]) {
                if (entry != null && ((java.lang.ref.Reference<?>) entry).get() == key && !(startsAsNull && VALUE.read(entry) == null)) {
                    return new Object[] {VALUE.read(entry)};
                }
            }
            return new Object[0];
        }

        @Override
        boolean canWrite(Object[] earlier) {
            return thread == main;
        }

        @Override
        void write(Object[] earlier) {
            if (earlier.length == 0) {
                key.remove();
            } else {
                key.set(earlier[0]);
            }
        }
    }
}
