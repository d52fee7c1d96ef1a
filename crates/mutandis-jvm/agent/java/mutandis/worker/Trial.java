package mutandis.worker;

import __mutandis.Probe;
import __mutandis.Switch;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import mutandis.wire.Message;
import mutandis.wire.Wire;
import mutandis.worker.Plan.Part;

/** One run of some tests with some mutants on. Its first failure is its result. */
final class Trial implements Events {
    private final Wire replies;
    private final Message request;
    private final boolean ownsProcess;
    private final Predicate<String> isLeftOut;
    private final int[] sites;
    private final Set<String> begun = new HashSet<>();
    private volatile Tally tally = new Tally();
    private Object[] result;
    private boolean toleratedAFixture;
    private boolean isOver;

    /** A trial that owns its process ends it as soon as the result is known. A key that is left out catches nothing. */
    Trial(Wire replies, Message request, boolean ownsProcess, Predicate<String> isLeftOut) {
        this.replies = replies;
        this.request = request;
        this.ownsProcess = ownsProcess;
        this.isLeftOut = isLeftOut;
        Switch.reset(Switch.OFF, Long.parseLong(request.one("laps")));
        if (!request.all("impatient").isEmpty()) {
            Switch.watchLoops(this::askForTime);
        }
        sites = new int[request.all("on").size()];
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

    @Override
    public void open(Object group) {}

    @Override
    public void close(Object group) {}

    @Override
    public synchronized void begin(String key) {
        mark(key);
        if (result == null && begun.add(key)) {
            replies.send("begun", key);
        }
    }

    @Override
    public void end(String key) {
        mark("");
    }

    private void mark(String test) {
        if (!request.all("watched").isEmpty()) {
            Probe.beginTest(test);
        }
    }

    @Override
    public synchronized void fail(String key, String name, Throwable cause) {
        if (result != null || ((request.all("flaky").contains(name) || isLeftOut.test(key)) && !Switch.looped())) {
            toleratedAFixture |= key.isEmpty();
            return;
        }
        result = Switch.looped() ? new Object[] {"looped"} : new Object[] {"failed", key, name, Events.describe(cause)};
        // The tests that the framework still runs then pass quickly.
        Switch.disarm(sites);
        Switch.reset(Switch.OFF, Long.parseLong(request.one("laps")));
        if (ownsProcess) {
            finish();
            Runtime.getRuntime().halt(0);
        }
    }

    @Override
    public synchronized boolean wantsMore() {
        return result == null && !Switch.looped();
    }

    @Override
    public Tally tally() {
        return tally;
    }

    /**
     * Names the families that have not run in this passing trial as they did under the build's runner. The count then starts
     * anew, since a framework that cannot single out a test runs its whole class in each launch.
     */
    synchronized void nameUnlikeTests(Plan plan, UnaryOperator<String> family, boolean isWhole) {
        if (!wantsMore() || toleratedAFixture) {
            return;
        }
        Set<String> unlike = tally.newlyAborted(plan, family);
        if (plan.all(Part.ADDED).isEmpty()) {
            unlike.addAll(tally.exceeding(plan, family));
            // Tests that are made from the project's own data may grow in number with a mutant. The runner might choose the new ones.
            Set<String> passedOver = tally.passedOver(plan, family);
            if (isWhole && passedOver.size() > plan.passedOver()) {
                unlike.addAll(passedOver);
            }
        }
        if (isWhole) {
            unlike.addAll(tally.fallingShort(plan, family));
        }
        unlike.removeIf(name -> plan.has(Part.LEFT_OUT, name));
        unlike.forEach(name -> replies.send("unlike", name));
        tally = new Tally();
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

    synchronized void finish() {
        isOver = true;
        StringBuilder hits = new StringBuilder();
        for (int site : sites) {
            hits.append(site).append(':').append(Switch.take(site)).append(' ');
        }
        Object[] unfailed = Switch.looped() ? new Object[] {"looped"} : new Object[] {"passed", hits};
        Switch.disarm(sites);
        Switch.reset(Switch.OFF, Long.MAX_VALUE);
        replies.send(result != null ? result : unfailed);
    }
}
