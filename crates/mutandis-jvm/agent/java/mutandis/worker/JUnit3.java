package mutandis.worker;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Predicate;
import junit.framework.AssertionFailedError;
import junit.framework.Test;
import junit.framework.TestCase;
import junit.framework.TestListener;
import junit.framework.TestResult;
import junit.framework.TestSuite;
import mutandis.worker.Plan.Part;

/** JUnit 3, as Surefire runs it in a project that has no later one. Its keys are like those of JUnit 4. */
final class JUnit3 implements Framework {
    /** The class that Surefire is about to run. */
    private Class<?> next;
    /** The class that it ran last. Nothing tells of its end but the next one's start. */
    private Class<?> running;
    private final Map<Object, Grouping> groupings = new WeakHashMap<>();

    @Override
    public void observe(String point, Object[] values, Plan plan, Events events) {
        if (point.equals("before constructTestObject")) {
            next = (Class<?>) values[1];
            if (running != null) {
                events.close(running);
            }
            running = next;
            events.open(next);
        } else if (point.equals("before addListener") && values[0] instanceof TestResult && next != null) {
            Class<?> holder = next;
            next = null;
            plan.add(Part.TEST_CLASS, holder.getName());
            ((TestResult) values[0]).addListener(new Listener(holder, events));
        }
    }

    @Override
    public Grouping grouping(Object group, Plan plan) {
        return groupings.computeIfAbsent(group, holder -> Grouping.of((Class<?>) holder, false));
    }

    @Override
    public void runPlan(Plan plan, Set<String> families, ClassLoader loader, Events events) throws ReflectiveOperationException {
        run(plan, families, loader, events);
    }

    @Override
    public void runKeys(Plan plan, List<String> keys, ClassLoader loader, Events events) throws ReflectiveOperationException {
        run(plan, keys, loader, events);
    }

    private static void run(Plan plan, Collection<String> keys, ClassLoader loader, Events events) throws ReflectiveOperationException {
        for (Map.Entry<String, Set<String>> entry : Names.byClass(keys).entrySet()) {
            Predicate<TestCase> isWanted = test -> entry.getValue().contains(describe(test)) || plan.has(Part.ADDED, test.getName());
            run(Class.forName(entry.getKey(), false, loader), isWanted, events);
        }
    }

    private static Test testsOf(Class<?> holder) throws ReflectiveOperationException {
        for (Method method : holder.getMethods()) {
            if (method.getParameterCount() == 0 && method.getName().equals("suite") && Modifier.isStatic(method.getModifiers())) {
                return (Test) method.invoke(null);
            }
        }
        return new TestSuite(holder);
    }

    private static void run(Class<?> holder, Predicate<TestCase> isWanted, Events events) throws ReflectiveOperationException {
        TestResult result = new TestResult() {
            @Override
            protected void run(TestCase test) {
                if (isWanted.test(test)) {
                    super.run(test);
                } else {
                    events.tally().filterOut(holder.getName() + "\t" + describe(test));
                }
            }

            @Override
            public boolean shouldStop() {
                return !events.wantsMore();
            }
        };
        result.addListener(new Listener(holder, events));
        events.open(holder);
        try {
            testsOf(holder).run(result);
        } finally {
            events.close(holder);
        }
    }

    private static String nameOf(Test test) {
        return test instanceof TestCase ? ((TestCase) test).getName() : test.toString();
    }

    private static String describe(Test test) {
        return nameOf(test) + "(" + test.getClass().getName() + ")";
    }

    private static final class Listener implements TestListener {
        private final Class<?> holder;
        private final Events events;
        private String running = "";

        Listener(Class<?> holder, Events events) {
            this.holder = holder;
            this.events = events;
        }

        @Override
        public void startTest(Test test) {
            running = holder.getName() + "\t" + describe(test);
            events.begin(running);
            events.tally().countCase(running);
        }

        @Override
        public void endTest(Test test) {
            events.end(running);
            running = "";
        }

        @Override
        public void addError(Test test, Throwable cause) {
            events.fail(running, running.isEmpty() ? holder.getName() : Names.of(test.getClass().getName(), nameOf(test)), cause);
        }

        @Override
        public void addFailure(Test test, AssertionFailedError cause) {
            addError(test, cause);
        }
    }
}
