package mutandis.worker;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import mutandis.wire.Message;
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
import org.junit.platform.launcher.TagFilter;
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
    private final Message suite;
    private final Names names;
    private ClassLoader launcherLoader;
    private Launcher launcher;

    JUnitPlatform(Message suite) {
        this.suite = suite;
        names = new Names(suite);
    }

    @Override
    public void runClasses(List<Class<?>> classes, Events events) {
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (Class<?> candidate : classes) {
            selectors.add(DiscoverySelectors.selectClass(candidate));
        }
        run(selectors, LauncherFactory.create(), events);
    }

    @Override
    public void runKeys(List<String> keys, ClassLoader loader, Events events) throws ReflectiveOperationException {
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (String key : keys) {
            selectors.add(key.startsWith("[") ? DiscoverySelectors.selectUniqueId(key) : DiscoverySelectors.selectClass(Class.forName(key, false, loader)));
        }
        // The project may register listeners, which a launcher loads when it is made.
        if (loader != launcherLoader) {
            launcher = lasting();
            launcherLoader = loader;
        }
        run(selectors, launcher, events);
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

    private void run(List<DiscoverySelector> selectors, Launcher chosen, Events events) {
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request().selectors(selectors);
        for (String parameter : suite.all("parameter")) {
            String[] parts = parameter.split("=", 2);
            request.configurationParameter(parts[0], parts[1]);
        }
        if (!suite.all("includeTag").isEmpty()) {
            request.filters(TagFilter.includeTags(list("includeTag")));
        }
        if (!suite.all("excludeTag").isEmpty()) {
            request.filters(TagFilter.excludeTags(list("excludeTag")));
        }
        if (!suite.all("includeEngine").isEmpty()) {
            request.filters(EngineFilter.includeEngines(list("includeEngine")));
        }
        if (!suite.all("excludeEngine").isEmpty()) {
            request.filters(EngineFilter.excludeEngines(list("excludeEngine")));
        }
        if (!suite.all("includeName").isEmpty() || !suite.all("excludeName").isEmpty()) {
            request.filters((PostDiscoveryFilter) test -> FilterResult.includedIf(admits(test)));
        }
        chosen.execute(request.build(), new Listener(events));
    }

    private String[] list(String key) {
        return String.join(",", suite.all(key)).trim().split("\\s*,\\s*");
    }

    private boolean admits(TestDescriptor test) {
        TestSource source = test.getSource().orElse(null);
        if (source instanceof MethodSource) {
            return names.admits(((MethodSource) source).getClassName(), ((MethodSource) source).getMethodName());
        }
        return !(source instanceof ClassSource) || names.admits(((ClassSource) source).getClassName(), "");
    }

    private static final class Listener implements TestExecutionListener {
        private final Events events;
        private final Set<TestIdentifier> leaves = new HashSet<>();
        private TestPlan plan;

        Listener(Events events) {
            this.events = events;
        }

        @Override
        public void testPlanExecutionStarted(TestPlan started) {
            plan = started;
            for (TestIdentifier engine : plan.getRoots()) {
                for (TestIdentifier node : plan.getDescendants(engine)) {
                    if (plan.getChildren(node).isEmpty()) {
                        leaves.add(node);
                    }
                }
            }
        }

        @Override
        public void executionStarted(TestIdentifier node) {
            if (leaves.contains(node)) {
                events.begin(key(node));
            } else if (leafAbove(node) == null) {
                events.open(node);
            }
        }

        @Override
        public void executionFinished(TestIdentifier node, TestExecutionResult result) {
            TestIdentifier leaf = leafAbove(node);
            if (result.getStatus() == TestExecutionResult.Status.FAILED) {
                events.fail(leaf == null ? "" : key(leaf), name(node), result.getThrowable().orElseGet(AssertionError::new));
            }
            if (leaf == null) {
                events.close(node);
            } else if (leaf.equals(node)) {
                events.end(key(node));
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
