package mutandis.worker;

import __mutandis.Switch;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Set;
import java.util.Timer;
import java.util.TimerTask;
import java.util.function.BiConsumer;
import mutandis.wire.Mailbox;
import mutandis.wire.Wire;

/**
 * The two traces of one fork of the build's own test run. The cold one follows the runner. The warm one is our replay
 * of its plan, in the same JVM, and so also shows which tests we cannot replay.
 */
public final class ObservedRun implements BiConsumer<String, Object[]> {
    private static final long PATIENCE_MILLIS = 10_000;

    private final File folder;
    private final Framework framework;
    private final ClassLoader loader;
    private final Plan plan = new Plan();
    private final Globals globals = new Globals();
    /** The hits since the last fork ended, which belong to no test that we have seen. */
    private final String strayHits = Tracer.takeHits();
    private final Tracer cold;

    /** Made by the agent, which cannot name this class. */
    public ObservedRun(File folder, String framework, ClassLoader loader) throws IOException, ReflectiveOperationException {
        this.folder = folder;
        this.framework = Framework.named(framework);
        this.loader = loader;
        Switch.takeEntries();
        cold = new Tracer(new Wire(new File(folder, "cold")));
    }

    /** At the point {@code end}, the values say whether to replay, and how many milliseconds the tests took. */
    @Override
    public void accept(String point, Object[] values) {
        try {
            if (!point.equals("end")) {
                framework.observe(point, values, plan, cold);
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

    private void endColdTrace() throws IOException {
        cold.finish();
        cold.tally().addTo(plan, framework::family);
        Mailbox.post(new File(folder, "plan"), plan::write);
        Mailbox.post(new File(folder, "cold-summary"), summary -> {
            summary.send("cases", cold.tally().total());
            summary.send("stray", strayHits);
            summary.send("entered", Switch.takeEntries());
        });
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
        ClassLoader runnersLoader = Thread.currentThread().getContextClassLoader();
        Tracer warm = new Tracer(new Wire(new File(folder, "warm")));
        globals.restore();
        // The runner may speak to its build tool through the standard streams.
        PrintStream output = new PrintStream(new FileOutputStream(new File(folder, "warm-output")), true);
        System.setOut(output);
        System.setErr(output);
        Worker.runPlan(framework, plan, loader, warm);
        warm.finish();
        runners.restore();
        Thread.currentThread().setContextClassLoader(runnersLoader);
        watchdog.cancel();

        plan.setPassedOver(warm.tally().passedOver(plan, framework::family).size());
        Mailbox.post(new File(folder, "plan"), plan::write);
        Set<String> unlike = unlikeFamilies(warm);
        Set<String> keys = cold.tally().keys();
        keys.addAll(warm.tally().keys());
        keys.removeIf(key -> !unlike.contains(framework.family(key)));
        Mailbox.post(new File(folder, "warm-summary"), summary -> {
            summary.send("entered", Switch.takeEntries());
            summary.sendEach("unreplayed", keys);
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
