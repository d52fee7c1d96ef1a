package mutandis.worker;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Scanner;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import mutandis.worker.Plan.Part;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * JUnit 5 and 6, Kotest, and any other engine of the JUnit Platform.
 *
 * <p>A key is a leaf of the plan as it is before anything runs: a test method, with all its
 * invocations, by its unique id; or a class that finds its tests by running, by its name.
 */
final class JUnitPlatform implements Framework {
    /** The Vintage engine's ids hold JUnit 4's parameters, between escaped brackets. */
    private static final Pattern PARAMETERS = Pattern.compile("%5B[^\\]]*%5D");
    /** Surefire wraps the build's JUnit 4 listeners in this class. */
    private static final String SUREFIRES_WRAPPER = "org.apache.maven.surefire.junitplatform.JUnit4ListenersAdapter";

    private static final String PLAIN_ENGINES = "junit-(jupiter|vintage|platform-suite)";
    /** These annotations skip a test by what no mutant can change. */
    private static final String FIXED_CONDITIONS = "org\\.junit\\.(Ignore|jupiter\\.api\\.(Disabled|condition\\..*))";

    private boolean hasOtherEngines;
    private ClassLoader launcherLoader;
    private Launcher launcher;
    private Launcher warmLauncher;
    /** What tells the listeners of the runner's launch. A suite or a test may start launches of its own inside that. */
    private volatile Object announcer;
    private volatile Listener observing;
    private final Map<String, Grouping> groupings = new ConcurrentHashMap<>();
    private Boolean sharesInstancesByDefault;

    @Override
    public String family(String key) {
        return PARAMETERS.matcher(key).replaceAll("");
    }

    @Override
    public void observe(String point, Object[] values, Plan plan, Events events) throws ReflectiveOperationException {
        if (announcer == null && point.equals("before testPlanExecutionStarted") && values[1] instanceof TestPlan) {
            observing = new Listener(events);
            observing.testPlanExecutionStarted((TestPlan) values[1]);
            announcer = values[0];
            noteListeners(plan);
        } else if (announcer == null && point.equals("before configurationParameter") && Runners.called(LauncherDiscoveryRequestBuilder.class)) {
            plan.add(Part.SETTING, values[1] + "=" + values[2]);
        } else if (values[0] == announcer && point.equals("before executionStarted")) {
            observing.executionStarted((TestIdentifier) values[1]);
        } else if (values[0] == announcer && point.equals("before executionSkipped")) {
            observing.noteSkip((TestIdentifier) values[1]);
        } else if (values[0] == announcer && point.equals("after executionFinished")) {
            observing.executionFinished((TestIdentifier) values[1], (TestExecutionResult) values[2]);
        } else if (values[0] == announcer && point.equals("after testPlanExecutionFinished")) {
            noteTests(plan);
            announcer = null;
        }
    }

    private void noteTests(Plan plan) {
        TestPlan tests = observing.plan;
        for (TestIdentifier engine : tests.getRoots()) {
            plan.add(Part.ENGINE, engine.getUniqueId().replaceFirst("\\[engine:(.*)]", "$1"));
            tests.getChildren(engine).forEach(top -> plan.add(Part.SELECTOR, classOf(top).orElse(top.getUniqueId())));
        }
        // A dynamic test may give any class as its source, such as the one that it checks.
        Stream.concat(observing.planned.stream(), observing.leaves.stream())
                .forEach(node -> classOf(node).ifPresent(name -> plan.add(Part.TEST_CLASS, name)));
        for (TestIdentifier leaf : observing.leaves) {
            plan.add(Part.CHOSEN, family(Listener.key(leaf)));
            if (!observing.planned.contains(leaf)) {
                classOf(leaf).ifPresent(name -> plan.add(Part.SELECTOR, name));
            }
        }
    }

    private static Optional<String> classOf(TestIdentifier node) {
        return node.getSource().filter(ClassSource.class::isInstance).map(source -> ((ClassSource) source).getClassName());
    }

    /** Any launcher finds those that are registered as services by itself. */
    private void noteListeners(Plan plan) throws ReflectiveOperationException {
        for (Object listener : listIn(announcer)) {
            boolean isWrapper = listener.getClass().getName().equals(SUREFIRES_WRAPPER);
            for (Object added : isWrapper ? listIn(listener) : Collections.singletonList(listener)) {
                if (!Runners.isReporter(added) && (isWrapper || !isService(added.getClass()))) {
                    plan.add(Part.LISTENER, added.getClass().getName());
                }
            }
        }
    }

    /** The first list among an object's fields. On the module path, the launcher's fields cannot be read. */
    private static List<?> listIn(Object holder) throws ReflectiveOperationException {
        for (Field field : holder.getClass().getDeclaredFields()) {
            if (field.getType() == List.class) {
                try {
                    field.setAccessible(true);
                } catch (RuntimeException closedModule) {
                    break;
                }
                return (List<?>) field.get(holder);
            }
        }
        return Collections.emptyList();
    }

    private static boolean isService(Class<?> listener) {
        try {
            for (URL list : Collections.list(listener.getClassLoader().getResources("META-INF/services/" + TestExecutionListener.class.getName()))) {
                try (Scanner names = new Scanner(list.openStream(), "UTF-8")) {
                    if (names.findWithinHorizon("(?m)^\\s*" + Pattern.quote(listener.getName()) + "\\s*(#|$)", 0) != null) {
                        return true;
                    }
                }
            }
            return false;
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    @Override
    public Grouping grouping(Object group, Plan plan) {
        TestIdentifier node = (TestIdentifier) group;
        return groupings.computeIfAbsent(node.getUniqueId(), id -> {
            String engine = id.replaceFirst("(?s).*\\[engine:([^]]*)].*", "$1");
            if (!classOf(node).isPresent() || !engine.matches(PLAIN_ENGINES)) {
                return classOf(node).isPresent() ? Grouping.SHARING : Grouping.LOOSE;
            }
            Class<?> type = ((ClassSource) node.getSource().get()).getJavaClass();
            return Grouping.of(type, engine.equals("junit-jupiter") && sharesInstancesByDefault(plan));
        });
    }

    @Override
    public boolean isAnEngine(Object group) {
        return ((TestIdentifier) group).getUniqueId().matches("(?s).*\\[engine:[^]]*]");
    }

    private boolean sharesInstancesByDefault(Plan plan) {
        if (sharesInstancesByDefault == null) {
            sharesInstancesByDefault = setting("junit.jupiter.testinstance.lifecycle.default", plan).equalsIgnoreCase("per_class");
        }
        return sharesInstancesByDefault;
    }

    /** It is empty if nothing sets it. */
    private static String setting(String name, Plan plan) {
        return withSettings(LauncherDiscoveryRequestBuilder.request(), plan).build().getConfigurationParameters().get(name).orElse("").trim();
    }

    @Override
    public void runPlan(Plan plan, Set<String> families, ClassLoader loader, Events events) throws ReflectiveOperationException {
        LauncherDiscoveryRequestBuilder request = request(plan, plan.all(Part.SELECTOR), loader);
        // The launcher applies this only to tests that have no children.
        request.filters((PostDiscoveryFilter) test -> {
            String key = Listener.key(TestIdentifier.from(test));
            boolean isWanted = !test.getChildren().isEmpty() || families.contains(family(key)) || isAdded(test, plan);
            // Jupiter finds its tests among methods, so no mutant adds one.
            if (!isWanted && !key.startsWith("[engine:junit-jupiter]")) {
                events.tally().filterOut(key);
            }
            return FilterResult.includedIf(isWanted);
        });
        LauncherFactory.create().execute(request.build(), listeners(plan, loader, new Listener(events)));
    }

    @Override
    public void runAnew(Plan earlier, Plan plan, ClassLoader loader, Events events) throws ReflectiveOperationException {
        // The plan has the classes as they were sorted, and no longer in the runner's order, which decides a tie.
        if (!setting("junit.jupiter.testclass.order.default", earlier).matches("|.*\\$(ClassName|Random)")) {
            throw new IllegalStateException("an edit may change the order of the classes");
        }
        observing = new Listener(events);
        TestExecutionListener skips = new TestExecutionListener() {
            @Override
            public void executionSkipped(TestIdentifier node, String reason) {
                observing.noteSkip(node);
            }
        };
        launcher = LauncherFactory.create();
        launcher.execute(request(earlier, earlier.all(Part.SELECTOR), loader).build(), listeners(earlier, loader, observing, skips));
        noteTests(plan);
    }

    @Override
    public boolean mayHoldTests(Class<?> type) {
        TestPlan tests = launcher.discover(LauncherDiscoveryRequestBuilder.request().selectors(DiscoverySelectors.selectClass(type)).build());
        return tests.getRoots().stream().anyMatch(engine -> !tests.getChildren(engine).isEmpty());
    }

    private static boolean isAdded(TestDescriptor test, Plan plan) {
        TestSource source = test.getSource().orElse(null);
        return source instanceof MethodSource && plan.has(Part.ADDED, ((MethodSource) source).getMethodName());
    }

    @Override
    public void runKeys(Plan plan, List<String> keys, ClassLoader loader, Events events) throws ReflectiveOperationException {
        // Other engines may keep the project's classes from one launch to the next.
        hasOtherEngines = !plan.all(Part.ENGINE).stream().allMatch(engine -> engine.matches(PLAIN_ENGINES));
        openSession(loader);
        launcher.execute(request(plan, keys, loader).build(), listeners(plan, loader, new Listener(events)));
    }

    /** The project may register listeners, which a launcher loads when it is made. */
    @Override
    public void openSession(ClassLoader loader) throws ReflectiveOperationException {
        boolean isReloaded = loader instanceof Reloader;
        if (isReloaded && loader != launcherLoader && (((Reloader) loader).offersServices("org.junit.") || hasOtherEngines)) {
            launcher = lasting();
        } else if (!isReloaded || loader != launcherLoader) {
            ClassLoader current = Thread.currentThread().getContextClassLoader();
            Thread.currentThread().setContextClassLoader(ClassLoader.getSystemClassLoader());
            warmLauncher = warmLauncher == null ? lasting() : warmLauncher;
            Thread.currentThread().setContextClassLoader(current);
            launcher = warmLauncher;
        }
        launcherLoader = loader;
    }

    /** Since version 1.8, a launcher outside a session looks for its engines again on every run. */
    private static Launcher lasting() throws ReflectiveOperationException {
        for (Method method : LauncherFactory.class.getMethods()) {
            if (method.getName().equals("openSession") && method.getParameterCount() == 0) {
                return (Launcher) method.getReturnType().getMethod("getLauncher").invoke(method.invoke(null));
            }
        }
        return LauncherFactory.create();
    }

    /** Each of {@code selected} is a unique id or the name of a class. */
    private static LauncherDiscoveryRequestBuilder request(Plan plan, Iterable<String> selected, ClassLoader loader) throws ClassNotFoundException {
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (String key : selected) {
            selectors.add(key.startsWith("[") ? DiscoverySelectors.selectUniqueId(key) : DiscoverySelectors.selectClass(Class.forName(key, false, loader)));
        }
        LauncherDiscoveryRequestBuilder request = withSettings(LauncherDiscoveryRequestBuilder.request().selectors(selectors), plan);
        return plan.all(Part.ENGINE).isEmpty() ? request : request.filters(EngineFilter.includeEngines(new ArrayList<>(plan.all(Part.ENGINE))));
    }

    private static LauncherDiscoveryRequestBuilder withSettings(LauncherDiscoveryRequestBuilder request, Plan plan) {
        for (String setting : plan.all(Part.SETTING)) {
            String[] parts = setting.split("=", 2);
            request.configurationParameter(parts[0], parts[1]);
        }
        return request;
    }

    private static TestExecutionListener[] listeners(Plan plan, ClassLoader loader, TestExecutionListener... ours) throws ReflectiveOperationException {
        List<TestExecutionListener> listeners = new ArrayList<>(Arrays.asList(ours));
        for (String name : plan.all(Part.LISTENER)) {
            Object listener = Runners.make(name, loader);
            if (!(listener instanceof TestExecutionListener)) {
                Constructor<?> wrapper = Class.forName(SUREFIRES_WRAPPER, true, loader).getDeclaredConstructor(List.class);
                wrapper.setAccessible(true);
                listener = wrapper.newInstance(Collections.singletonList(listener));
            }
            listeners.add((TestExecutionListener) listener);
        }
        return listeners.toArray(new TestExecutionListener[0]);
    }

    private static final class Listener implements TestExecutionListener {
        private final Events events;
        private final Set<TestIdentifier> planned = new HashSet<>();
        private final Set<TestIdentifier> leaves = ConcurrentHashMap.newKeySet();
        private TestPlan plan;

        Listener(Events events) {
            this.events = events;
        }

        @Override
        public void testPlanExecutionStarted(TestPlan started) {
            plan = started;
            for (TestIdentifier engine : plan.getRoots()) {
                planned.add(engine);
                for (TestIdentifier node : plan.getDescendants(engine)) {
                    planned.add(node);
                    if (plan.getChildren(node).isEmpty()) {
                        leaves.add(node);
                    }
                }
            }
        }

        @Override
        public void executionStarted(TestIdentifier node) {
            // Kotest runs a class that a filter has taken out of the plan, if the filter names one of its tests.
            if (!planned.contains(node) && leafAbove(node) == null) {
                leaves.add(node);
            }
            TestIdentifier leaf = leafAbove(node);
            if (leaf == null) {
                events.open(node);
                return;
            }
            if (leaf.equals(node)) {
                events.begin(key(node));
            }
            if (node.isTest()) {
                events.tally().countCase(key(leaf));
            }
        }

        @Override
        public void executionFinished(TestIdentifier node, TestExecutionResult result) {
            TestIdentifier leaf = leafAbove(node);
            if (result.getStatus() == TestExecutionResult.Status.FAILED) {
                events.fail(leaf == null ? "" : key(leaf), name(node), result.getThrowable().orElseGet(AssertionError::new));
            }
            if (leaf != null && result.getStatus() == TestExecutionResult.Status.ABORTED) {
                events.tally().abort(key(leaf));
            }
            if (leaf == null) {
                events.close(node);
            } else if (leaf.equals(node)) {
                events.end(key(node));
            }
        }

        /** A leaf that runs decides about its own parts each time. */
        void noteSkip(TestIdentifier node) {
            TestIdentifier leaf = leafAbove(node);
            if ((leaf == null || leaf.equals(node)) && !isSkippedWhateverTheCodeDoes(node)) {
                events.skip();
            }
        }

        private static boolean isSkippedWhateverTheCodeDoes(TestIdentifier node) {
            TestSource source = node.getSource().orElse(null);
            Stream<? extends AnnotatedElement> elements;
            try {
                if (source instanceof MethodSource) {
                    Class<?> type = Class.forName(((MethodSource) source).getClassName(), false, Thread.currentThread().getContextClassLoader());
                    elements = Grouping.withSupertypes(type, new ArrayList<>()).stream().flatMap(each -> Arrays.stream(each.getDeclaredMethods()))
                            .filter(method -> method.getName().equals(((MethodSource) source).getMethodName()));
                } else {
                    elements = source instanceof ClassSource ? Stream.of(((ClassSource) source).getJavaClass()) : Stream.empty();
                }
                Set<String> names = Grouping.annotations(elements).keySet();
                return names.stream().anyMatch(name -> name.matches(FIXED_CONDITIONS)) && names.stream().noneMatch(name -> name.matches(".*abledIf"));
            } catch (ClassNotFoundException | RuntimeException | LinkageError unreadable) {
                return false;
            }
        }

        private TestIdentifier leafAbove(TestIdentifier node) {
            return node == null || leaves.contains(node) ? node : leafAbove(plan.getParent(node).orElse(null));
        }

        private static String key(TestIdentifier leaf) {
            TestSource source = leaf.getSource().orElse(null);
            return source instanceof ClassSource && leaf.isContainer() ? ((ClassSource) source).getClassName() : leaf.getUniqueId();
        }

        private String name(TestIdentifier node) {
            Optional<TestIdentifier> parent = plan.getParent(node);
            TestSource source = node.getSource().orElse(null);
            boolean isClass = source instanceof ClassSource && node.isContainer() && (leaves.contains(node) || leafAbove(node) == null);
            if (isClass || !parent.isPresent()) {
                return isClass ? ((ClassSource) source).getClassName() : node.getDisplayName();
            }
            // An invocation's display name may hold values that differ between runs. Its number does not.
            String number = node.getUniqueId().replaceFirst("(?s).*-invocation:(#\\d+)]$|.*", "$1");
            return Names.of(name(parent.get()), number.isEmpty() ? node.getDisplayName() : number);
        }
    }
}
