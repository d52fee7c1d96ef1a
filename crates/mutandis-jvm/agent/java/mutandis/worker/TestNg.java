package mutandis.worker;

import java.io.ByteArrayInputStream;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import mutandis.worker.Plan.Part;
import org.testng.IMethodInterceptor;
import org.testng.IMethodSelector;
import org.testng.IMethodSelectorContext;
import org.testng.ISuite;
import org.testng.ISuiteListener;
import org.testng.ITestContext;
import org.testng.ITestNGListener;
import org.testng.ITestNGMethod;
import org.testng.ITestResult;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;
import org.testng.xml.SuiteXmlParser;
import org.testng.xml.XmlMethodSelector;
import org.testng.xml.XmlSuite;
import org.testng.xml.XmlTest;

/**
 * TestNG. Its methods may depend on each other, so a key is a whole class. A selector of the plan is a suite, with all
 * its settings, as TestNG itself writes it.
 */
final class TestNg implements Framework {
    private TestNG running;
    /** Whether the runner drops methods after TestNG has listed them, as Gradle does for a filter. */
    private boolean runnerIntercepts;

    @Override
    public void observe(String point, Object[] values, Plan plan, Events events) {
        if (values[0] == running && point.equals("after run")) {
            running = null;
        } else if (running == null && values[0] instanceof TestNG && point.startsWith("before ") && Runners.called(TestNG.class)) {
            if (point.equals("before run")) {
                running = (TestNG) values[0];
                running.addListener((ITestNGListener) new Listener(events, plan, !runnerIntercepts));
            } else if (point.equals("before addListener") && !Runners.isReporter(values[1])) {
                plan.add(Part.LISTENER, values[1].getClass().getName());
            } else if (values[1] instanceof IMethodInterceptor) {
                runnerIntercepts = true;
            } else if (values[1] instanceof Class) {
                plan.add(Part.SETTING, point.substring("before ".length()) + "=" + ((Class<?>) values[1]).getName());
            }
        }
    }

    /** It opens no groups, since a key is a whole class. */
    @Override
    public Grouping grouping(Object group, Plan plan) {
        return Grouping.LOOSE;
    }

    @Override
    public void runPlan(Plan plan, Set<String> families, ClassLoader loader, Events events) throws ReflectiveOperationException {
        run(plan, families, loader, events);
    }

    @Override
    public void runKeys(Plan plan, List<String> keys, ClassLoader loader, Events events) throws ReflectiveOperationException {
        run(plan, keys, loader, events);
    }

    private static void run(Plan plan, Collection<String> wanted, ClassLoader loader, Events events) throws ReflectiveOperationException {
        Set<String> unwanted = plan.all(Part.TEST_CLASS);
        unwanted.removeAll(wanted);
        List<XmlSuite> suites = new ArrayList<>();
        for (String text : plan.all(Part.SELECTOR)) {
            XmlSuite suite = new SuiteXmlParser().parse("testng.xml", new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)), false);
            // The plan has each of the suites that this one names.
            suite.setSuiteFiles(new ArrayList<>());
            suite.getMethodSelectors().removeIf(TestNg::isTheRunners);
            suite.getTests().forEach(test -> narrow(test, unwanted));
            suites.add(suite);
        }
        TestNG testng = new TestNG(false);
        testng.setVerbose(0);
        // In a fork of Surefire's that isolates its class path, this class has a loader of its own.
        if (TestNg.class.getClassLoader() != ClassLoader.getSystemClassLoader()) {
            testng.addClassLoader(TestNg.class.getClassLoader());
        }
        for (String setting : plan.all(Part.SETTING)) {
            String[] parts = setting.split("=", 2);
            Method setter = TestNG.class.getDeclaredMethod(parts[0], Class.class);
            setter.setAccessible(true);
            setter.invoke(testng, Class.forName(parts[1], false, loader));
        }
        for (String listener : plan.all(Part.LISTENER)) {
            testng.addListener((ITestNGListener) Runners.make(listener, loader));
        }
        testng.addListener((ITestNGListener) new Listener(events, new Plan(), false));
        testng.setXmlSuites(suites);
        ChosenMethods.plan = plan;
        testng.run();
    }

    /** Surefire's own selectors work only in its JVM. {@link ChosenMethods} stands for them. */
    private static boolean isTheRunners(XmlMethodSelector selector) {
        return selector.getClassName() != null && Runners.owns(selector.getClassName());
    }

    /** A class that holds only fixtures or factories stays. */
    private static void narrow(XmlTest test, Set<String> unwanted) {
        test.getXmlClasses().removeIf(candidate -> unwanted.contains(candidate.getName()));
        test.getXmlPackages().forEach(group -> group.getXmlClasses().removeIf(candidate -> unwanted.contains(candidate.getName())));
        XmlMethodSelector chosen = new XmlMethodSelector();
        chosen.setName(ChosenMethods.class.getName());
        chosen.setPriority(1);
        test.getMethodSelectors().removeIf(TestNg::isTheRunners);
        test.getMethodSelectors().add(chosen);
    }

    private static String nameOf(ITestNGMethod method) {
        return method.getConstructorOrMethod().getDeclaringClass().getName() + "." + method.getMethodName();
    }

    /** Leaves out the methods that the runner did not choose. The suite's own selectors come later, and judge the rest. */
    public static final class ChosenMethods implements IMethodSelector {
        private static final long serialVersionUID = 1;
        /** TestNG makes a selector from its name alone. */
        private static Plan plan;

        /** Made by TestNG. */
        public ChosenMethods() {}

        @Override
        public boolean includeMethod(IMethodSelectorContext context, ITestNGMethod method, boolean isTest) {
            boolean isChosen = plan.has(Part.METHOD, nameOf(method)) || plan.has(Part.ADDED, method.getMethodName());
            context.setStopped(!isChosen);
            return isChosen;
        }

        @Override
        public void setTestMethods(List<ITestNGMethod> methods) {}
    }

    private static final class Listener extends TestListenerAdapter implements ISuiteListener {
        private final Events events;
        /** Gets the suites and the methods that run. */
        private final Plan plan;
        private final boolean choosesAllListed;

        Listener(Events events, Plan plan, boolean choosesAllListed) {
            this.events = events;
            this.plan = plan;
            this.choosesAllListed = choosesAllListed;
        }

        private static String key(ITestResult result) {
            return result.getTestClass().getRealClass().getName();
        }

        @Override
        public void onStart(ISuite suite) {
            plan.add(Part.SELECTOR, suite.getXmlSuite().toXml());
        }

        /** A method whose data provider is empty never starts, but a mutant may give it data. */
        @Override
        public void onStart(ITestContext test) {
            if (choosesAllListed) {
                Arrays.stream(test.getAllTestMethods()).forEach(method -> plan.add(Part.METHOD, nameOf(method)));
            }
        }

        @Override
        public void onFinish(ISuite suite) {}

        private void choose(ITestResult result) {
            plan.add(Part.METHOD, nameOf(result.getMethod()));
            plan.add(Part.CHOSEN, key(result));
        }

        @Override
        public void onTestStart(ITestResult result) {
            choose(result);
            plan.add(Part.TEST_CLASS, key(result));
            events.begin(key(result));
            events.tally().countCase(key(result));
        }

        @Override
        public void onTestSuccess(ITestResult result) {
            events.end(key(result));
        }

        @Override
        public void onTestSkipped(ITestResult result) {
            choose(result);
            events.tally().abort(key(result));
            events.end(key(result));
        }

        @Override
        public void onTestFailedButWithinSuccessPercentage(ITestResult result) {
            events.end(key(result));
        }

        @Override
        public void onTestFailure(ITestResult result) {
            Throwable cause = result.getThrowable() != null ? result.getThrowable() : new AssertionError();
            choose(result);
            events.begin(key(result));
            events.fail(key(result), Names.of(key(result), result.getName()), cause);
            events.end(key(result));
        }

        @Override
        public void beforeConfiguration(ITestResult result) {
            choose(result);
            events.begin(key(result));
        }

        @Override
        public void onConfigurationSuccess(ITestResult result) {
            onTestSuccess(result);
        }

        @Override
        public void onConfigurationSkip(ITestResult result) {
            onTestSkipped(result);
        }

        @Override
        public void onConfigurationFailure(ITestResult result) {
            onTestFailure(result);
        }
    }
}
