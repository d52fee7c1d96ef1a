package mutandis.worker;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import mutandis.state.SharedState;
import mutandis.state.SharedState.Mark;
import mutandis.wire.Message;
import mutandis.wire.Wire;
import mutandis.worker.Plan.Part;

/** The test process. It has the command line of the build's own test JVM, and replays what was observed there. */
public final class Worker {
    private final Message suite;
    private final Framework framework;
    /** One for each fork of the build's test run. */
    private final List<Plan> plans = new ArrayList<>();
    private final Schedule schedule;
    private final Wire replies;
    private final Globals globals;
    private final SharedState state = SharedState.ofThisJvm();
    private final Watchdog watchdog = new Watchdog();
    private final ClassLoader system = ClassLoader.getSystemClassLoader();
    private boolean isWatching;
    private boolean hasInitialisedClasses;
    /** Whether any test has run here. */
    private boolean isUsed;
    /** Whether a class that the baseline initialised has failed here. */
    private boolean isBroken;
    /** The fork whose tests have left what the heap holds. It is null if none has. */
    private Plan preparedPlan;

    /** The settings are one message for the suite, and then one for each plan. */
    private Worker(BufferedReader settings, Wire replies) throws IOException, ReflectiveOperationException {
        this.replies = replies;
        suite = Message.read(settings);
        for (String property : suite.all("property")) {
            String[] parts = property.split("=", 2);
            System.setProperty(parts[0], parts[1]);
        }
        globals = new Globals();
        framework = Framework.named(suite.one("framework"));
        for (Message written = Message.read(settings); written != null; written = Message.read(settings)) {
            plans.add(new Plan(written));
        }
        schedule = new Schedule(plans, framework::family);
        inAnyPlan(Part.THREAD).forEach(Thread.currentThread()::setName);
    }

    public static void main(String[] arguments) {
        PrintStream errors = System.err;
        try (BufferedReader settings = Wire.reader(new File(arguments[0])); BufferedReader requests = Wire.requests(); Wire replies = Wire.replies()) {
            Worker worker = new Worker(settings, replies);
            replies.send("ready");
            for (Message request = Message.read(requests); request != null; request = Message.read(requests)) {
                worker.serve(request);
            }
        } catch (Throwable cause) {
            cause.printStackTrace(errors);
        } finally {
            Runtime.getRuntime().halt(1);
        }
    }

    private void serve(Message request) throws Exception {
        switch (request.one("go")) {
            case "trace":
                trace(planFor(request));
                break;
            case "stand-in":
                Plan earlier = planFor(request);
                Disguise disguise = new Disguise();
                new ObservedRun(new File(request.one("folder")), suite.one("framework"), system).standIn(earlier, disguise, request.all("class"));
                replies.send("passed");
                break;
            case "suite":
                runSuite(request);
                break;
            case "rewind":
                tell("undone", rewind());
                replies.send("passed", "");
                break;
            case "once":
                Trial only = new Trial(replies, request, schedule, false, key -> false);
                tell("exact", runKeys(request, system, only, null));
                only.finish();
                break;
            case "warm":
                runWarm(request);
                break;
            default:
                runReloaded(request);
        }
    }

    private void tell(String fact, boolean isTrue) {
        if (isTrue) {
            replies.hold(fact);
        }
    }

    private Set<String> inAnyPlan(Part part) {
        Set<String> values = new LinkedHashSet<>();
        plans.forEach(plan -> values.addAll(plan.all(part)));
        return values;
    }

    /** A second trace in this JVM is the warm one. */
    private void trace(Plan plan) {
        Tracer tracer = new Tracer(replies, null);
        state.start(Collections.emptyList());
        Mark start = state.mark(true);
        Leavings leavings = new Leavings(state, start, group -> framework.grouping(group, plan), state::acceptTheRunnersSettings, tracer);
        runPlan(framework, plan, plan.replayed(), system, leavings);
        leavings.finish();
        tracer.finish(leavings.byStandIn());
        state.undo(start, state.mark(true));
        state.stop();
        Thread.currentThread().setContextClassLoader(system);
        globals.restore();
    }

    private Plan planFor(Message request) {
        Plan plan = plans.get(Integer.parseInt(request.one("fork")));
        request.all("without").forEach(key -> plan.add(Part.LEFT_OUT, framework.family(key)));
        request.all("added").forEach(method -> plan.add(Part.ADDED, method));
        return plan;
    }

    private void runSuite(Message request) {
        Plan plan = planFor(request);
        // Some runners cannot be told to leave a test out.
        Trial trial = new Trial(replies, request, schedule, true, key -> plan.has(Part.LEFT_OUT, framework.family(key)));
        runPlan(framework, plan, plan.replayed(), system, trial);
        trial.nameUnlikeTests(trial.takeUnlikeFamilies(plan, framework::family, true));
        trial.finish();
    }

    static void runPlan(Framework framework, Plan plan, Set<String> families, ClassLoader loader, Events events) {
        Thread.currentThread().setContextClassLoader(loader);
        try {
            framework.runPlan(plan, families, loader, events);
        } catch (Exception | LinkageError | StackOverflowError | AssertionError cause) {
            events.fail("", "the search for tests", cause);
        }
    }

    /** Takes the JVM back to the state before the suite's first test, if it can. */
    private boolean rewind() {
        boolean isDone = !isUsed || state.rewind();
        preparedPlan = isDone ? null : preparedPlan;
        return isDone;
    }

    private void startWatching() throws ReflectiveOperationException {
        if (!isWatching) {
            isWatching = true;
            state.start(inAnyPlan(Part.DEPENDENT_CLASS));
            framework.openSession(system);
            state.start(Collections.emptyList());
        }
    }

    /** A class that a trial initialised would keep what the mutant or the trial's state had made of it. */
    private void initialiseClasses() {
        if (hasInitialisedClasses) {
            return;
        }
        hasInitialisedClasses = true;
        boolean isAtTheStart = rewind();
        Set<String> classes = inAnyPlan(Part.HARMLESS_CLASS);
        classes.removeAll(inAnyPlan(Part.DEPENDENT_CLASS));
        for (String name : classes) {
            try {
                Class.forName(name, true, system);
            } catch (ClassNotFoundException ofAnotherLoader) {
                continue;
            } catch (LinkageError failed) {
                isBroken = true;
            }
        }
        if (isAtTheStart) {
            state.start(Collections.emptyList());
        }
    }

    private void runWarm(Message request) throws ReflectiveOperationException {
        startWatching();
        initialiseClasses();
        String purpose = request.one("purpose");
        Plan preparedBefore = preparedPlan;
        Mark before = state.mark(true);
        Trial trial = new Trial(replies, request, schedule, false, key -> false);
        // Comparing can take longer than a test, and only a miss rests on it.
        List<Leavings> compared = purpose.equals("check") && request.all("proof").isEmpty() ? new ArrayList<>() : null;
        boolean isExact = runKeys(request, system, trial, compared) && !isBroken;
        tell("exact", isExact && (!purpose.equals("search") || trial.begun().size() == 1));
        tellLeft(compared);
        if (purpose.equals("prepare")) {
            state.tidied(state.mark(true));
        } else if (undo(before)) {
            preparedPlan = preparedBefore;
        }
        trial.finish();
    }

    /** The project's classes end with the trial, so only what its libraries and the JDK hold must be undone. */
    private void runReloaded(Message request) throws IOException, ReflectiveOperationException {
        startWatching();
        boolean isAtTheStart = rewind();
        Mark before = state.mark(true);
        Trial trial = new Trial(replies, request, schedule, false, key -> false);
        List<Leavings> compared = request.all("compare").isEmpty() ? null : new ArrayList<>();
        ClassLoader context = Thread.currentThread().getContextClassLoader();
        try (Reloader loader = new Reloader(suite.all("projectPath"), !suite.all("modulePath").isEmpty())) {
            Thread.currentThread().setContextClassLoader(loader);
            if (compared != null) {
                state.beginReloading(loader);
            }
            tell("exact", runKeys(request, loader, trial, compared) && isAtTheStart);
            Thread.currentThread().setContextClassLoader(context);
            tellLeft(compared);
            // A library that finds a class by its name may get the warm one, which was initialised without the mutant.
            tell("compared", compared != null && state.lastingClassesUsed().noneMatch(loader::loadsAnew));
            undo(before);
        }
        if (compared != null) {
            state.endReloading();
        }
        trial.finish();
    }

    private void tellLeft(List<Leavings> compared) {
        for (Leavings leavings : compared == null ? Collections.<Leavings>emptyList() : compared) {
            schedule.left(leavings).forEach((key, left) -> replies.hold("left", key, left));
        }
    }

    private boolean undo(Mark before) {
        boolean isUndone = state.undo(before, state.mark(true));
        if (state.hasGivenUp()) {
            globals.restore();
        }
        tell("undone", isUndone);
        return isUndone;
    }

    /**
     * Says whether the tests have run as they do in the suite. {@code compared} gets what they have left, in one part for each
     * fork, unless it is null.
     */
    private boolean runKeys(Message request, ClassLoader loader, Trial trial, List<Leavings> compared) {
        if (request.all("stack").isEmpty()) {
            return runKeysHere(request, loader, trial, compared);
        }
        if (!LargeStack.runs(Long.parseLong(request.one("stack")), () -> runKeysHere(request, loader, trial, compared))) {
            trial.setAside();
        }
        return false;
    }

    private boolean runKeysHere(Message request, ClassLoader loader, Trial trial, List<Leavings> compared) {
        boolean isSearch = request.one("purpose").equals("search");
        boolean isControl = !request.all("control").isEmpty();
        List<String> keys = isSearch ? request.all("test") : schedule.widened(request.all("test"));
        int departures = state.departures();
        boolean isExact = true;
        isUsed = true;
        state.watchMutants(trial::totalHits);
        watchdog.watch(request.all("impatient").isEmpty() ? null : trial);
        Plan running = null;
        Events events = trial;
        for (List<String> launch : schedule.launches(keys, !isControl, !isSearch)) {
            Plan plan = schedule.planOf(launch.get(0));
            if (!trial.wantsMore()) {
                break;
            } else if (plan != running) {
                isExact &= enterFork(plan, running, loader, isSearch);
                running = plan;
                if (compared != null) {
                    compared.add(new Leavings(state, state.mark(true), group -> framework.grouping(group, plan), null, trial));
                    events = compared.get(compared.size() - 1);
                }
            }
            try {
                framework.runKeys(plan, launch, loader, events);
            } catch (Exception | LinkageError | StackOverflowError | AssertionError cause) {
                trial.fail("", "the search for tests", cause);
            } catch (OutOfMemoryError cause) {
                if (trial.wantsMore() || request.all("cramped").isEmpty()) {
                    throw cause;
                }
            }
            if (compared != null) {
                ((Leavings) events).finish();
            }
            trial.launched(launch);
            isExact &= !trial.wantsMore() || trial.tally().hasRunInFull(launch, plan, framework::family);
            Set<String> unlike = trial.takeUnlikeFamilies(plan, framework::family, false);
            isExact &= unlike.isEmpty();
            trial.nameUnlikeTests(isControl ? unlike : Collections.emptySet());
        }
        watchdog.watch(null);
        trial.stop();
        Thread.interrupted();
        Set<String> begun = trial.begun();
        return isExact && !trial.hasMetABrokenClass() && state.departures() == departures && schedule.keepsOrder(begun) && (!isSearch || schedule.isComplete(begun));
    }

    /** Each fork of the build was a new JVM, in which no earlier fork had left anything. Says whether that is so here too. */
    private boolean enterFork(Plan plan, Plan earlierInTheTrial, ClassLoader loader, boolean isSearch) {
        if (loader != system) {
            return earlierInTheTrial == null;
        }
        boolean isReady = preparedPlan == null || preparedPlan == plan || !isSearch && state.imitateNewJvm();
        preparedPlan = plan;
        return isReady;
    }
}
