package mutandis.worker;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import mutandis.wire.Message;
import mutandis.wire.Wire;
import mutandis.worker.Plan.Part;

/** The test process. It has the command line of the build's own test JVM, and replays what was observed there. */
public final class Worker {
    private static final int CHUNK_GROWTH = 4;

    private final Message suite;
    private final Framework framework;
    /** One for each fork of the build's test run. */
    private final List<Plan> plans = new ArrayList<>();
    private final Map<String, Plan> planOfFamily = new HashMap<>();
    private final Wire replies;
    private final Globals globals;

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
            Plan plan = new Plan(written);
            plans.add(plan);
            plan.all(Part.CHOSEN).forEach(family -> planOfFamily.putIfAbsent(family, plan));
        }
    }

    public static void main(String[] arguments) {
        try (BufferedReader settings = Wire.reader(new File(arguments[0])); BufferedReader requests = Wire.requests(); Wire replies = Wire.replies()) {
            Worker worker = new Worker(settings, replies);
            replies.send("ready");
            for (Message request = Message.read(requests); request != null; request = Message.read(requests)) {
                worker.serve(request);
            }
        } catch (Throwable cause) {
            cause.printStackTrace();
        } finally {
            Runtime.getRuntime().halt(1);
        }
    }

    private void serve(Message request) throws Exception {
        ClassLoader system = ClassLoader.getSystemClassLoader();
        switch (request.one("go")) {
            case "trace":
                Tracer tracer = new Tracer(replies);
                runPlan(framework, planFor(request), system, tracer);
                tracer.finish();
                break;
            case "suite":
                runSuite(request, system);
                break;
            case "warm":
                runKeys(request, system);
                break;
            default:
                try (Reloader loader = new Reloader(suite.all("projectPath"))) {
                    runKeys(request, loader);
                }
        }
        Thread.currentThread().setContextClassLoader(system);
        globals.restore();
    }

    private Plan planFor(Message request) {
        Plan plan = plans.get(Integer.parseInt(request.one("fork")));
        request.all("without").forEach(key -> plan.add(Part.LEFT_OUT, framework.family(key)));
        request.all("added").forEach(method -> plan.add(Part.ADDED, method));
        return plan;
    }

    private void runSuite(Message request, ClassLoader loader) {
        Plan plan = planFor(request);
        // Some runners cannot be told to leave a test out.
        Trial trial = new Trial(replies, request, true, key -> plan.has(Part.LEFT_OUT, framework.family(key)));
        runPlan(framework, plan, loader, trial);
        trial.nameUnlikeTests(plan, framework::family, true);
        trial.finish();
    }

    static void runPlan(Framework framework, Plan plan, ClassLoader loader, Events events) {
        Thread.currentThread().setContextClassLoader(loader);
        try {
            framework.runPlan(plan, plan.replayed(), loader, events);
        } catch (Exception | LinkageError | StackOverflowError | AssertionError cause) {
            events.fail("", "the search for tests", cause);
        }
    }

    /** Chunks grow, so an early killer runs early and a long list pays for few launches. */
    private void runKeys(Message request, ClassLoader loader) {
        Thread.currentThread().setContextClassLoader(loader);
        Trial trial = new Trial(replies, request, false, key -> false);
        List<String> keys = request.all("test");
        for (int from = 0, size = 1; from < keys.size() && trial.wantsMore(); from += size, size *= CHUNK_GROWTH) {
            List<String> chunk = keys.subList(from, Math.min(keys.size(), from + size));
            try {
                for (Map.Entry<Plan, List<String>> part : byPlan(chunk).entrySet()) {
                    framework.runKeys(part.getKey(), part.getValue(), loader, trial);
                    if (!request.all("control").isEmpty()) {
                        trial.nameUnlikeTests(part.getKey(), framework::family, false);
                    }
                }
            } catch (Exception | LinkageError | StackOverflowError | AssertionError cause) {
                trial.fail("", "the search for tests", cause);
            }
            trial.launched(chunk);
        }
        trial.finish();
    }

    private Map<Plan, List<String>> byPlan(List<String> keys) {
        Map<Plan, List<String>> parts = new LinkedHashMap<>();
        for (String key : keys) {
            parts.computeIfAbsent(planOfFamily.getOrDefault(framework.family(key), plans.get(0)), absent -> new ArrayList<>()).add(key);
        }
        return parts;
    }
}
