package mutandis.worker;

import __mutandis.Switch;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Timer;
import java.util.TimerTask;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import mutandis.state.SharedState;
import mutandis.wire.Mailbox;
import mutandis.wire.Message;
import mutandis.wire.Wire;
import mutandis.worker.Plan.Part;

/**
 * The two traces of one fork of the build's own test run. The cold one follows the runner. The warm one is our replay
 * of its plan, in the same JVM, and so also shows which tests we cannot replay.
 */
public final class ObservedRun implements BiConsumer<String, Object[]> {
    private static final long PATIENCE_MILLIS = 10_000;
    private static final long WORTH_SPARING_NANOS = 3_000_000_000L;

    private final File folder;
    private final Framework framework;
    private final ClassLoader loader;
    private final Message settings;
    private final Plan plan = new Plan();
    private final Globals globals = new Globals();
    /** The hits since the last fork ended, which belong to no test that we have seen. */
    private final String strayHits = Tracer.takeHits();
    private final Audiences audiences;
    private final Memory memory = new Memory();
    private final Tracer cold;
    private final SharedState state = SharedState.ofThisJvm();
    private final SharedState.Mark start;
    private final Leavings leavings;
    private volatile boolean hasNotedTheThread;

    /** Made by the agent, which cannot name this class. */
    public ObservedRun(File folder, String framework, ClassLoader loader) throws IOException, ReflectiveOperationException {
        this.folder = folder;
        this.framework = Framework.named(framework);
        this.loader = loader;
        Switch.takeEntries();
        settings = Mailbox.await(new File(folder.getParentFile(), "resume"));
        audiences = new Audiences(state, this.framework, settings.all("alone"));
        cold = new Tracer(new Wire(new File(folder, "cold")), audiences);
        state.start(Collections.emptyList());
        start = state.mark(true);
        leavings = new Leavings(state, start, group -> this.framework.grouping(group, plan), state::acceptTheRunnersSettings, cold);
    }

    /** At the point {@code end}, the values say whether to replay, and how many milliseconds the tests took. */
    @Override
    public void accept(String point, Object[] values) {
        if (!hasNotedTheThread) {
            hasNotedTheThread = true;
            plan.add(Part.THREAD, Thread.currentThread().getName());
        }
        try {
            if (point.endsWith(" runnerForClass") && Grouping.isPlainTestCase((Class<?>) values[1])) {
                if (point.startsWith("before")) {
                    leavings.beginInstances();
                } else {
                    leavings.endInstances((Class<?>) values[1]);
                }
            }
            if (!point.equals("end")) {
                framework.observe(point, values, plan, leavings);
                return;
            }
            endColdTrace();
            if ((Boolean) values[0]) {
                replay(2 * (Long) values[1] + PATIENCE_MILLIS);
            }
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        } catch (ReflectiveOperationException cause) {
            throw new IllegalStateException(cause);
        }
    }

    /**
     * Takes the place of the runner that made an {@code earlier} plan. It ends by telling which of some {@code classes} have run, and
     * which of the others may hold tests.
     */
    void standIn(Plan earlier, Disguise disguise, List<String> classes) throws IOException, ReflectiveOperationException {
        for (Part part : new Part[] {Part.SETTING, Part.LISTENER}) {
            earlier.all(part).forEach(value -> plan.add(part, value));
        }
        framework.runAnew(earlier, plan, loader, leavings);
        long millis = ManagementFactory.getRuntimeMXBean().getUptime();
        Mailbox.post(new File(folder, "command"), command -> command.send("milliseconds", millis));
        accept("end", new Object[] {true, millis});
        disguise.check(new UsedCode(audiences, cold).around(classes), loader);
        if (plan.all(Part.CHOSEN).isEmpty() && !earlier.all(Part.CHOSEN).isEmpty()) {
            throw new IllegalStateException("a runner may fail if it finds no test");
        }
        // A test may skip itself for lack of something that only the build provides.
        for (String family : plan.all(Part.CHOSEN)) {
            if (!cold.hasFailed() && (plan.count(Plan.Count.CASES, family) < earlier.count(Plan.Count.CASES, family)
                    || plan.count(Plan.Count.ABORTS, family) > earlier.count(Plan.Count.ABORTS, family))) {
                throw new IllegalStateException(family + " runs less than before");
            }
        }
        Mailbox.post(new File(folder, "classes"), report -> classes.forEach(name -> report.send(standingOf(name), name)));
    }

    private String standingOf(String className) {
        try {
            return plan.has(Part.TEST_CLASS, className) ? "ran" : framework.mayHoldTests(Class.forName(className, false, loader)) ? "passedOver" : "plain";
        } catch (ClassNotFoundException ofAnotherModule) {
            return "absent";
        }
    }

    private void endColdTrace() throws IOException {
        leavings.finish();
        Map<String, String> left = leavings.byStandIn();
        cold.finish(left);
        audiences.endColdPass(cold.users(), cold.isParallel());
        cold.tally().addTo(plan, framework::family);
        addSharedStateToThePlan(left);
        Mailbox.post(new File(folder, "plan"), plan::write);
        Mailbox.post(new File(folder, "cold-summary"), summary -> {
            summary.send("cases", cold.tally().total());
            summary.send("stray", strayHits);
            summary.send("entered", Switch.takeEntries());
            summary.send("overhead", state.nanos());
            summary.send("inTests", cold.nanosSinceTheFirstTest());
            summary.send("heap", memory.ampleLimit());
            new UsedCode(audiences, cold).write(summary, new HashSet<>(settings.all("followed")));
            leavings.descriptions.forEach((key, change) -> summary.send("leaver", key + "\n" + change));
        });
    }

    private void addSharedStateToThePlan(Map<String, String> left) {
        Map<String, Integer> millis = new HashMap<>();
        cold.times().forEach((key, nanos) -> {
            plan.add(Part.KEY, key);
            millis.merge(framework.family(key), (int) (nanos / 1_000_000), Math::max);
            if (!SharedState.NOTHING.equals(left.get(key))) {
                plan.add(Part.LEAVER, key);
            }
        });
        plan.setCounts(Plan.Count.MILLIS, millis);
        leavings.units.forEach(unit -> plan.add(Part.UNIT, unit.written()));
        // Each class that a worker initialises makes its comparisons slower.
        state.harmlessClasses().stream().filter(audiences.usedBy(testsOfTrials())).forEach(name -> plan.add(Part.HARMLESS_CLASS, name));
        state.dependentClasses().forEach(name -> plan.add(Part.DEPENDENT_CLASS, name));
    }

    /** The tests that have reached a site or are in an audience, and those that have left something before the last of them. */
    private List<String> testsOfTrials() {
        List<String> keys = new ArrayList<>(cold.times().keySet());
        Predicate<String> mayNotice = key -> cold.hasReachedASite(key) || audiences.includes(key);
        while (!keys.isEmpty() && !mayNotice.test(keys.get(keys.size() - 1))) {
            keys.remove(keys.size() - 1);
        }
        keys.removeIf(key -> !mayNotice.test(key) && !plan.has(Part.LEAVER, key));
        return keys;
    }

    /** A slow suite repeats only the tests of trials, and those that they need. */
    private Set<String> repeatedFamilies() {
        Map<String, Long> times = cold.times();
        List<String> needed = testsOfTrials();
        Map<String, String> quickestOfRoot = new HashMap<>();
        // JUnit 3 and 4 show which tests the runner has passed over only in the classes that run.
        times.keySet().stream().filter(key -> key.contains("\t")).forEach(key ->
                quickestOfRoot.merge(key.split("\t")[0], key, (first, second) -> times.get(first) <= times.get(second) ? first : second));
        needed.addAll(quickestOfRoot.values());
        // A framework may refuse to run no test at all.
        times.keySet().stream().min(Comparator.comparing(times::get)).filter(key -> needed.isEmpty()).ifPresent(needed::add);
        Set<String> repeated = new HashSet<>();
        new Schedule(Collections.singletonList(plan), framework::family).widened(needed).forEach(key -> repeated.add(framework.family(key)));
        times.keySet().removeIf(key -> repeated.contains(framework.family(key)));
        Set<String> families = plan.replayed();
        if (times.values().stream().mapToLong(Long::longValue).sum() > WORTH_SPARING_NANOS) {
            times.keySet().forEach(key -> families.remove(framework.family(key)));
        }
        return families;
    }

    /** It runs in the runner's own thread, because a cache may belong to a thread. So a hang must end the JVM. */
    private void replay(long millis) throws IOException {
        Timer watchdog = new Timer("mutandis", true);
        watchdog.schedule(new TimerTask() {
            @Override
            public void run() {
                Runtime.getRuntime().halt(1);
            }
        }, millis);
        Globals runners = new Globals();
        // Workers undo what tests leave. So a site that fills a cache runs again in each trial, and must here too.
        state.undo(start, state.mark(true));
        state.stop();
        ClassLoader runnersLoader = Thread.currentThread().getContextClassLoader();
        Tracer warm = new Tracer(new Wire(new File(folder, "warm")), null);
        globals.restore();
        // The runner may speak to its build tool through the standard streams.
        PrintStream output = new PrintStream(new FileOutputStream(new File(folder, "warm-output")), true);
        System.setOut(output);
        System.setErr(output);
        Set<String> repeated = repeatedFamilies();
        warm.passOverSitesOutside(cold);
        Worker.runPlan(framework, plan, repeated, loader, warm);
        warm.passOverDoubtfulHotSites(cold, audiences.findHiddenCaches(key -> repeated.contains(framework.family(key))));
        warm.finish(Collections.emptyMap());
        runners.restore();
        Thread.currentThread().setContextClassLoader(runnersLoader);
        watchdog.cancel();

        plan.setPassedOver(warm.tally().passedOver(plan, framework::family).size());
        Mailbox.post(new File(folder, "plan"), plan::write);
        Set<String> unlike = unlikeFamilies(warm);
        unlike.removeIf(family -> plan.has(Part.CHOSEN, family) && !repeated.contains(family));
        Set<String> keys = cold.tally().keys();
        keys.addAll(warm.tally().keys());
        keys.removeIf(key -> !unlike.contains(framework.family(key)));
        Mailbox.post(new File(folder, "warm-summary"), summary -> {
            summary.send("entered", Switch.takeEntries());
            summary.sendEach("unreplayed", keys);
            audiences.write(summary, cold.totals(), warm.totals());
        });
    }

    /**
     * The families of which the replay ran more cases than the runner, or none. A test that passes only once in a process
     * may keep others from running, so after a failure a missing family proves nothing.
     */
    private Set<String> unlikeFamilies(Tracer warm) {
        Set<String> unlike = new HashSet<>();
        if (!cold.hasFailed()) {
            unlike.addAll(warm.tally().exceeding(plan, framework::family));
        }
        if (!warm.hasFailed()) {
            unlike.addAll(warm.tally().missing(plan, framework::family));
        }
        return unlike;
    }
}
