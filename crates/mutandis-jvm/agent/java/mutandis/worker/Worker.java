package mutandis.worker;

import java.io.BufferedReader;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import mutandis.wire.Message;
import mutandis.wire.Wire;

/** The test process. It has the class path and options that the build would give it. */
public final class Worker {
    private static final int CHUNK_GROWTH = 4;

    private final Message suite;
    private final Framework framework;
    private final Wire replies;
    private final Globals globals = new Globals();

    private Worker(Message suite, Wire replies) throws ReflectiveOperationException {
        this.suite = suite;
        this.replies = replies;
        // Only the adapter for the project's own framework is compiled.
        Class<?> adapter = Class.forName("mutandis.worker." + suite.one("framework"));
        framework = (Framework) adapter.getDeclaredConstructor(Message.class).newInstance(suite);
    }

    public static void main(String[] arguments) {
        try (BufferedReader suite = Wire.reader(new File(arguments[0])); BufferedReader requests = Wire.requests(); Wire replies = Wire.replies()) {
            Worker worker = new Worker(Message.read(suite), replies);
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
                runClasses(request.all("class"), tracer);
                tracer.finish();
                break;
            case "suite":
                Trial trial = new Trial(replies, request, true);
                runClasses(request.all("class"), trial);
                trial.finish();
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

    private void runClasses(List<String> names, Events events) {
        try {
            List<Class<?>> classes = new ArrayList<>();
            for (String name : names) {
                Class<?> candidate = Class.forName(name, false, ClassLoader.getSystemClassLoader());
                if (candidate.getEnclosingMethod() == null && candidate.getEnclosingConstructor() == null && !candidate.isSynthetic()) {
                    classes.add(candidate);
                }
            }
            framework.runClasses(classes, events);
        } catch (Exception | LinkageError | StackOverflowError | AssertionError cause) {
            events.fail("", "the search for tests", cause);
        }
    }

    /** Chunks grow, so an early killer runs early and a long list pays for few launches. */
    private void runKeys(Message request, ClassLoader loader) {
        Thread.currentThread().setContextClassLoader(loader);
        Trial trial = new Trial(replies, request, false);
        List<String> keys = request.all("test");
        for (int from = 0, size = 1; from < keys.size() && trial.wantsMore(); from += size, size *= CHUNK_GROWTH) {
            List<String> chunk = keys.subList(from, Math.min(keys.size(), from + size));
            try {
                framework.runKeys(chunk, loader, trial);
            } catch (Exception | LinkageError | StackOverflowError | AssertionError cause) {
                trial.fail("", "the search for tests", cause);
            }
            trial.launched(chunk);
        }
        trial.finish();
    }
}
