package mutandis.worker;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import mutandis.wire.Message;
import org.testng.IMethodInstance;
import org.testng.IMethodInterceptor;
import org.testng.ITestContext;
import org.testng.ITestNGListener;
import org.testng.ITestResult;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;
import org.testng.annotations.Test;

/** TestNG. Its methods may depend on each other, so a key is a whole class. */
final class TestNg implements Framework {
    private final Message suite;
    private final Names names;

    TestNg(Message suite) {
        this.suite = suite;
        names = new Names(suite);
    }

    @Override
    public void runClasses(List<Class<?>> classes, Events events) throws ReflectiveOperationException {
        TestNG testng = configured(ClassLoader.getSystemClassLoader(), events);
        if (suite.all("suiteFile").isEmpty()) {
            testng.setTestClasses(classes.stream().filter(TestNg::usesTestNg).toArray(Class<?>[]::new));
        } else {
            testng.setTestSuites(suite.all("suiteFile"));
        }
        testng.run();
    }

    @Override
    public void runKeys(List<String> keys, ClassLoader loader, Events events) throws ReflectiveOperationException {
        List<Class<?>> classes = new ArrayList<>();
        for (String key : keys) {
            classes.add(Class.forName(key, false, loader));
        }
        // A suite file may leave out methods of these classes, and only a whole run obeys it.
        if (suite.all("suiteFile").isEmpty()) {
            TestNG testng = configured(loader, events);
            testng.setTestClasses(classes.toArray(new Class<?>[0]));
            testng.run();
        } else if (loader == ClassLoader.getSystemClassLoader()) {
            runClasses(classes, events);
        }
    }

    private static boolean usesTestNg(Class<?> candidate) {
        boolean found = candidate.isAnnotationPresent(Test.class);
        for (Method method : candidate.getMethods()) {
            found |= Arrays.stream(method.getAnnotations()).anyMatch(mark -> mark.annotationType().getPackage() == Test.class.getPackage());
        }
        return found && !Modifier.isAbstract(candidate.getModifiers());
    }

    private TestNG configured(ClassLoader loader, Events events) throws ReflectiveOperationException {
        TestNG testng = new TestNG(false);
        testng.setVerbose(0);
        testng.setGroups(String.join(",", suite.all("includeTag")));
        testng.setExcludedGroups(String.join(",", suite.all("excludeTag")));
        testng.addListener((ITestNGListener) new Listener(events));
        if (!suite.all("includeName").isEmpty() || !suite.all("excludeName").isEmpty()) {
            testng.addListener((ITestNGListener) (IMethodInterceptor) this::admitted);
        }
        for (String listener : suite.all("listener")) {
            testng.addListener((ITestNGListener) Class.forName(listener.trim(), true, loader).getConstructor().newInstance());
        }
        return testng;
    }

    private List<IMethodInstance> admitted(List<IMethodInstance> methods, ITestContext context) {
        List<IMethodInstance> admitted = new ArrayList<>(methods);
        admitted.removeIf(test -> !names.admits(test.getMethod().getRealClass().getName(), test.getMethod().getMethodName()));
        return admitted;
    }

    private static final class Listener extends TestListenerAdapter {
        private final Events events;

        Listener(Events events) {
            this.events = events;
        }

        private static String key(ITestResult result) {
            return result.getTestClass().getRealClass().getName();
        }

        @Override
        public void onTestStart(ITestResult result) {
            events.begin(key(result));
        }

        @Override
        public void onTestSuccess(ITestResult result) {
            events.end(key(result));
        }

        @Override
        public void onTestSkipped(ITestResult result) {
            events.end(key(result));
        }

        @Override
        public void onTestFailure(ITestResult result) {
            Throwable cause = result.getThrowable() != null ? result.getThrowable() : new AssertionError();
            events.begin(key(result));
            events.fail(key(result), Names.of(key(result), result.getName()), cause);
            events.end(key(result));
        }

        @Override
        public void beforeConfiguration(ITestResult result) {
            onTestStart(result);
        }

        @Override
        public void onConfigurationSuccess(ITestResult result) {
            onTestSuccess(result);
        }

        @Override
        public void onConfigurationFailure(ITestResult result) {
            onTestFailure(result);
        }
    }
}
