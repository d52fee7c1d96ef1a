package mutandis.worker;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import mutandis.worker.Plan.Part;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.Request;
import org.junit.runner.Result;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;

/**
 * JUnit 4, and JUnit 3 through it. A key is the root, a tab, and the test's description. The root is the class that
 * the build's runner ran, which may be a suite of other classes.
 */
final class JUnit4 implements Framework {
    private static final Pattern PARAMETERS = Pattern.compile("(?s)\\[.*]");
    private static final Pattern METHOD_AND_CLASS = Pattern.compile("(?s)(.*)\\((.*)\\)");

    /** The notifiers through which the build's runner hears of its tests. */
    private final Set<RunNotifier> notifiers = Collections.newSetFromMap(new WeakHashMap<>());
    private final Map<Runner, Class<?>> classes = new WeakHashMap<>();
    /** For each suite and test under a root that is running, that root. */
    private final Map<Description, Runner> roots = new HashMap<>();
    private final Map<Class<?>, Grouping> groupings = new WeakHashMap<>();

    @Override
    public String family(String key) {
        return PARAMETERS.matcher(key).replaceFirst("");
    }

    @Override
    public synchronized void observe(String point, Object[] values, Plan plan, Events events) {
        if (point.equals("after addListener") && values[0] instanceof RunNotifier) {
            RunNotifier notifier = (RunNotifier) values[0];
            if (Runners.owns(values[1].getClass().getName()) && notifiers.add(notifier)) {
                notifier.addListener(new Listener(this::rootOf, events));
            } else if (!Runners.isReporter(values[1]) && isAddedByTheRunner()) {
                plan.add(Part.LISTENER, values[1].getClass().getName());
            }
        } else if (point.equals("after runnerForClass") && values[2] instanceof Runner) {
            classes.put((Runner) values[2], (Class<?>) values[1]);
        } else if (point.endsWith(" run") && classes.containsKey(values[0]) && notifiers.contains(values[1])) {
            Runner runner = (Runner) values[0];
            if (point.equals("before run")) {
                enter(runner, plan, events);
            } else if (roots.values().removeAll(Collections.singleton(runner))) {
                events.close(runner);
            }
        }
    }

    /** A test's own runner, such as Mockito's, adds its listeners again whenever it runs. */
    private boolean isAddedByTheRunner() {
        return roots.isEmpty() && Runners.called(RunNotifier.class);
    }

    private void enter(Runner runner, Plan plan, Events events) {
        Description whole = runner.getDescription();
        if (roots.containsKey(whole)) {
            return;
        }
        String root = classes.get(runner).getName();
        plan.add(Part.TEST_CLASS, root);
        for (Description part : partsOf(whole, new ArrayList<>())) {
            roots.put(part, runner);
            if (part.isTest()) {
                plan.add(Part.CHOSEN, family(root + "\t" + part.getDisplayName()));
            }
            if (part.isTest() && !plan.has(Part.TEST_CLASS, classOf(part)) && namesAMethod(part, classes.get(runner).getClassLoader())) {
                plan.add(Part.TEST_CLASS, classOf(part));
            }
        }
        events.open(runner);
    }

    /** A runner may describe a test as it likes, and so may name it after the class that it checks. */
    private static boolean namesAMethod(Description test, ClassLoader loader) {
        try {
            String name = PARAMETERS.matcher(methodOf(test)).replaceFirst("");
            return Arrays.stream(Class.forName(classOf(test), false, loader).getMethods())
                    .anyMatch(method -> method.getName().equals(name) && method.getReturnType() == void.class);
        } catch (ClassNotFoundException | LinkageError noSuchClass) {
            return false;
        }
    }

    /** Descriptions take their names apart by themselves only since JUnit 4.6. */
    private static String classOf(Description test) {
        Matcher name = METHOD_AND_CLASS.matcher(test.getDisplayName());
        return name.matches() ? name.group(2) : test.getDisplayName();
    }

    /** Empty for a suite. */
    private static String methodOf(Description test) {
        Matcher name = METHOD_AND_CLASS.matcher(test.getDisplayName());
        return name.matches() ? name.group(1) : "";
    }

    private static List<Description> partsOf(Description whole, List<Description> parts) {
        parts.add(whole);
        whole.getChildren().forEach(child -> partsOf(child, parts));
        return parts;
    }

    /** A runner may make up tests as it goes. */
    private synchronized String rootOf(Description test) {
        Runner root = roots.containsKey(test) ? roots.get(test) : roots.values().stream().findAny().orElse(null);
        return root == null ? classOf(test) : classes.get(root).getName();
    }

    /** The runner's own groups are opened under this adapter's lock. */
    @Override
    public Grouping grouping(Object group, Plan plan) {
        return groupings.computeIfAbsent(group instanceof Runner ? classes.get(group) : (Class<?>) group, root -> Grouping.of(root, false));
    }

    @Override
    public void runPlan(Plan plan, Set<String> families, ClassLoader loader, Events events) throws ReflectiveOperationException {
        run(plan, families, this::family, loader, events);
    }

    @Override
    public void runKeys(Plan plan, List<String> keys, ClassLoader loader, Events events) throws ReflectiveOperationException {
        run(plan, keys, UnaryOperator.identity(), loader, events);
    }

    @Override
    public void runAnew(Plan earlier, Plan plan, ClassLoader loader, Events events) throws ReflectiveOperationException {
        Result result = new Result();
        RunNotifier notifier = start(earlier, loader, result, new Listener(this::rootOf, events));
        for (String name : Names.byClass(earlier.all(Part.CHOSEN)).keySet()) {
            Class<?> root = Class.forName(name, false, loader);
            if (Grouping.isPlainTestCase(root)) {
                events.beginInstances();
            }
            Runner runner = Request.aClass(root).getRunner();
            events.endInstances(root);
            classes.put(runner, root);
            enter(runner, plan, events);
            runner.run(notifier);
            roots.clear();
            events.close(runner);
        }
        notifier.fireTestRunFinished(result);
    }

    @Override
    public boolean mayHoldTests(Class<?> type) {
        Stream<Method> methods = Grouping.withSupertypes(type, new ArrayList<>()).stream().flatMap(each -> Arrays.stream(each.getDeclaredMethods()));
        return !Modifier.isAbstract(type.getModifiers()) && (type.isAnnotationPresent(RunWith.class) || junit.framework.Test.class.isAssignableFrom(type)
                || methods.anyMatch(method -> method.isAnnotationPresent(Test.class) || method.getName().equals("suite")));
    }

    private static RunNotifier start(Plan plan, ClassLoader loader, Result result, Listener ours) throws ReflectiveOperationException {
        RunNotifier notifier = new RunNotifier();
        for (String listener : plan.all(Part.LISTENER)) {
            notifier.addListener((RunListener) Runners.make(listener, loader));
        }
        notifier.addListener(result.createListener());
        notifier.addListener(ours);
        notifier.fireTestRunStarted(Description.createSuiteDescription("classes"));
        return notifier;
    }

    /** {@code form} turns a test's description into the form in which {@code wanted} has it. */
    private static void run(Plan plan, Collection<String> wanted, UnaryOperator<String> form, ClassLoader loader, Events events)
            throws ReflectiveOperationException {
        Result result = new Result();
        String[] root = {"the start of the tests"};
        RunNotifier notifier = start(plan, loader, result, new Listener(test -> root[0], events));
        for (Map.Entry<String, Set<String>> entry : Names.byClass(wanted).entrySet()) {
            if (events.wantsMore()) {
                root[0] = entry.getKey();
                Predicate<Description> isWanted = test ->
                        entry.getValue().contains(form.apply(test.getDisplayName())) || plan.has(Part.ADDED, form.apply(methodOf(test)));
                run(Class.forName(root[0], false, loader), isWanted, notifier, events);
            }
        }
        notifier.fireTestRunFinished(result);
    }

    private static void run(Class<?> root, Predicate<Description> isWanted, RunNotifier notifier, Events events) {
        events.open(root);
        try {
            Runner runner = Request.aClass(root).getRunner();
            List<Description> unwanted = partsOf(runner.getDescription(), new ArrayList<>());
            unwanted.removeIf(part -> !part.isTest() || isWanted.test(part));
            unwanted.forEach(test -> events.tally().filterOut(root.getName() + "\t" + test.getDisplayName()));
            if (!unwanted.isEmpty()) {
                new Wanted(isWanted).apply(runner);
            }
            runner.run(notifier);
        } catch (NoTestsRemainException filteredOut) {
            return;
        } finally {
            events.close(root);
        }
    }

    private static final class Wanted extends Filter {
        private final Predicate<Description> isWanted;

        Wanted(Predicate<Description> isWanted) {
            this.isWanted = isWanted;
        }

        @Override
        public boolean shouldRun(Description test) {
            return test.isTest() ? isWanted.test(test) : test.getChildren().stream().anyMatch(this::shouldRun);
        }

        @Override
        public String describe() {
            return "the tests of this trial";
        }
    }

    private static final class Listener extends RunListener {
        private final Function<Description, String> rootOf;
        private final Events events;

        Listener(Function<Description, String> rootOf, Events events) {
            this.rootOf = rootOf;
            this.events = events;
        }

        private String key(Description test) {
            return rootOf.apply(test) + "\t" + test.getDisplayName();
        }

        @Override
        public void testStarted(Description test) {
            events.begin(key(test));
            events.tally().countCase(key(test));
        }

        @Override
        public void testFinished(Description test) {
            events.end(key(test));
        }

        /** It overrides a method only since JUnit 4.5. */
        public void testAssumptionFailure(Failure failure) {
            events.tally().abort(key(failure.getDescription()));
        }

        @Override
        public void testFailure(Failure failure) {
            Description test = failure.getDescription();
            boolean inTest = !methodOf(test).isEmpty();
            events.fail(inTest ? key(test) : "", inTest ? Names.of(classOf(test), methodOf(test)) : rootOf.apply(test), failure.getException());
        }
    }
}
