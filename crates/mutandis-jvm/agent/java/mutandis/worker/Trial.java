package mutandis.worker;

import __mutandis.Probe;
import __mutandis.Switch;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import mutandis.state.Hooks;
import mutandis.wire.Message;
import mutandis.wire.Wire;
import mutandis.worker.Plan.Part;

/** One run of some tests with some mutants on. Its first failure is its result. */
final class Trial implements Events {
    /** A test that only waits has stalled once it has taken this many times its usual time, and this much longer. */
    private static final int TIMES_USUAL = 3;
    private static final int PATIENCE_MILLIS = 300;
    /** Mutandis gives this many iterations to a trial that races the clock. */
    private static final long NO_LIMIT = 1L << 62;
    /** Every trial is made on the thread that runs the tests. */
    private static final StackGauge STACK = new StackGauge();

    private final Wire replies;
    private final Message request;
    private final Schedule schedule;
    private final boolean ownsProcess;
    private final Predicate<String> isLeftOut;
    private final int[] sites;
    private final long[] hits;
    private final Set<String> begun = new LinkedHashSet<>();
    private final Thread thread = Thread.currentThread();
    private volatile long dueMillis = Long.MAX_VALUE;
    private volatile Tally tally = new Tally();
    /** It is null unless this JVM has a smaller heap than the build's. */
    private final Memory memory;
    private Object[] result;
    private boolean toleratedAFixture;
    private boolean isOver;
    private final boolean mayStopLoops;
    private boolean hasMetABrokenClass;

    /** A trial that owns its process ends it as soon as the result is known. A key that is left out catches nothing. */
    Trial(Wire replies, Message request, Schedule schedule, boolean ownsProcess, Predicate<String> isLeftOut) {
        this.replies = replies;
        this.request = request;
        this.schedule = schedule;
        this.ownsProcess = ownsProcess;
        this.isLeftOut = isLeftOut;
        STACK.renew();
        Switch.reset(Switch.OFF, Long.parseLong(request.one("iterations")));
        if (!request.all("impatient").isEmpty()) {
            Switch.watchLoops(this::askForTime);
        }
        memory = request.all("cramped").isEmpty() ? null : new Memory();
        sites = new int[request.all("on").size()];
        mayStopLoops = Long.parseLong(request.one("iterations")) < NO_LIMIT;
        hits = new long[sites.length];
        for (int at = 0; at < sites.length; at++) {
            sites[at] = Integer.parseInt(request.all("on").get(at));
            Switch.set(sites[at], Switch.ON);
        }
    }

    /** A thread of the tests may loop on after the result is sent. */
    private synchronized void askForTime() {
        if (!isOver) {
            replies.send("overtime");
        }
    }

    boolean isOverdue() {
        return System.currentTimeMillis() > dueMillis;
    }

    synchronized void hurry() {
        if (!isOver && mayStopLoops) {
            Switch.stopLoopsEarly();
        }
    }

    /** Most waits end at an interrupt, and then the JVM is kept. Any other lasts until the trial's time is over. */
    synchronized void stall() {
        if (!isOver && (result == null || result[0].equals("stalled"))) {
            conclude("stalled");
            thread.interrupt();
        }
    }

    /** Only plain code in a new JVM can give the result. */
    synchronized void setAside() {
        conclude("looped");
    }

    /** Whether a loop has been stopped, or the tests have wanted more memory than this JVM has. Either only sets a test aside. */
    private boolean hasGoneTooFar() {
        return Switch.looped() || memory != null && memory.hasRunShort();
    }

    /** Any tests that the framework still runs then pass quickly. */
    private void conclude(Object... reply) {
        result = reply;
        Hooks.skipTests(!isOver);
        totalHits();
        Switch.disarm(sites);
        Switch.reset(Switch.OFF, Long.parseLong(request.one("iterations")));
    }

    /** How often the sites of its mutants have run so far. A thread that is initialising a class asks, so this avoids the trial's own lock. */
    long totalHits() {
        synchronized (hits) {
            long total = 0;
            for (int at = 0; at < sites.length; at++) {
                hits[at] += Switch.take(sites[at]);
                total += hits[at];
            }
            return total;
        }
    }

    /** An earlier trial may have broken any class, even the JDK's, by running out of stack or memory in its initialiser. */
    synchronized boolean hasMetABrokenClass() {
        return hasMetABrokenClass;
    }

    /** The tests that began before the result was known, in their order. */
    synchronized Set<String> begun() {
        return new LinkedHashSet<>(begun);
    }

    @Override
    public void open(Object group) {}

    @Override
    public void close(Object group) {}

    @Override
    public synchronized void begin(String key) {
        mark(key);
        dueMillis = System.currentTimeMillis() + (long) TIMES_USUAL * schedule.usualMillis(key) + PATIENCE_MILLIS;
        if (result == null && begun.add(key)) {
            replies.send("begun", key);
        }
    }

    @Override
    public void end(String key) {
        mark("");
        if (result == null && memory != null && memory.hasRunShort()) {
            conclude("looped");
        }
        dueMillis = Long.MAX_VALUE;
    }

    private void mark(String test) {
        if (!request.all("watched").isEmpty()) {
            Probe.beginTest(test);
        }
    }

    @Override
    public synchronized void fail(String key, String fullName, Throwable cause) {
        // A failure is proved by its coming again under the same name.
        String name = schedule.hasNewParameters(key) ? fullName.replaceAll("(?s)\\[.*]", "") : fullName;
        if (result != null || ((request.all("flaky").contains(name) || isLeftOut.test(key)) && !hasGoneTooFar())) {
            toleratedAFixture |= key.isEmpty();
            return;
        }
        String output = hasGoneTooFar() ? "" : Events.describe(cause) + STACK.remark();
        hasMetABrokenClass = output.contains("NoClassDefFoundError");
        conclude(hasGoneTooFar() ? new Object[] {"looped"} : new Object[] {"failed", key, name, output});
        if (ownsProcess) {
            finish();
            Runtime.getRuntime().halt(0);
        }
    }

    @Override
    public synchronized boolean wantsMore() {
        return result == null && !hasGoneTooFar();
    }

    @Override
    public Tally tally() {
        return tally;
    }

    /** Tells Mutandis of {@link #takeUnlikeFamilies}. */
    void nameUnlikeTests(Set<String> unlike) {
        unlike.forEach(name -> replies.send("unlike", name));
    }

    /**
     * The families that have not run in this passing trial as they did under the build's runner. The count then starts anew,
     * since a framework that cannot single out a test runs its whole class in each launch.
     */
    synchronized Set<String> takeUnlikeFamilies(Plan plan, UnaryOperator<String> family, boolean isWhole) {
        if (!wantsMore() || toleratedAFixture) {
            return new LinkedHashSet<>();
        }
        Set<String> unlike = tally.newlyAborted(plan, family);
        if (plan.all(Part.ADDED).isEmpty()) {
            unlike.addAll(tally.exceeding(plan, family));
            // Tests that are made from the project's own data may grow in number with a mutant. The runner might choose the new ones.
            Set<String> passedOver = tally.passedOver(plan, family);
            // If the usual number is unknown, any of them may be the mutant's.
            int usual = plan.passedOver().orElse(request.all("mutated").isEmpty() ? Integer.MAX_VALUE : 0);
            if (isWhole && passedOver.size() > usual) {
                unlike.addAll(passedOver);
            }
        }
        if (isWhole) {
            unlike.addAll(tally.fallingShort(plan, family));
        }
        unlike.removeIf(name -> plan.has(Part.LEFT_OUT, name));
        tally = new Tally();
        return unlike;
    }

    /** A failure in a fixture stands for the tests that were about to run. */
    synchronized void launched(List<String> keys) {
        if (result != null && result.length > 1 && "".equals(result[1])) {
            for (String key : keys) {
                if (begun.add(key)) {
                    replies.send("begun", key);
                }
            }
        }
    }

    /** Switches the mutants off. The result is then fixed. */
    synchronized void stop() {
        if (isOver) {
            return;
        }
        isOver = true;
        Hooks.skipTests(false);
        totalHits();
        StringBuilder counts = new StringBuilder();
        for (int at = 0; at < sites.length; at++) {
            counts.append(sites[at]).append(':').append(hits[at]).append(' ');
        }
        Object[] unfailed = hasGoneTooFar() ? new Object[] {"looped"} : new Object[] {"passed", counts};
        result = result != null ? result : unfailed;
        Switch.disarm(sites);
        Switch.reset(Switch.OFF, Long.MAX_VALUE);
    }

    synchronized void finish() {
        stop();
        if (memory != null && memory.hasRunShort()) {
            replies.hold("full");
        }
        replies.send(result);
    }
}
