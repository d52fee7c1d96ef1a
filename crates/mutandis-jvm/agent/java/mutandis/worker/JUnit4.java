package mutandis.worker;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import mutandis.wire.Message;
import org.junit.Test;
import org.junit.experimental.categories.Categories.CategoryFilter;
import org.junit.runner.Description;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;

/** JUnit 4, and JUnit 3 through it. A key is the class to run, a tab, and the test's description. */
final class JUnit4 implements Framework {
    private final Message suite;
    private final Names names;

    JUnit4(Message suite) {
        this.suite = suite;
        names = new Names(suite);
    }

    @Override
    public void runClasses(List<Class<?>> classes, Events events) throws ClassNotFoundException {
        for (Class<?> candidate : classes) {
            if (holdsTests(candidate)) {
                run(candidate, null, events);
            }
        }
    }

    @Override
    public void runKeys(List<String> keys, ClassLoader loader, Events events) throws ClassNotFoundException {
        for (Map.Entry<String, Set<String>> entry : Names.byClass(keys).entrySet()) {
            if (events.wantsMore()) {
                run(Class.forName(entry.getKey(), false, loader), entry.getValue(), events);
            }
        }
    }

    private static boolean holdsTests(Class<?> candidate) {
        if (Modifier.isAbstract(candidate.getModifiers())) {
            return false;
        }
        boolean found = candidate.isAnnotationPresent(RunWith.class) || junit.framework.Test.class.isAssignableFrom(candidate);
        for (Class<?> owner = candidate; owner != null && !found; owner = owner.getSuperclass()) {
            for (Method method : owner.getDeclaredMethods()) {
                found |= method.isAnnotationPresent(Test.class) || junit.framework.Test.class.isAssignableFrom(method.getReturnType()) && method.getName().equals("suite");
            }
        }
        return found;
    }

    /** All of the class's tests run when {@code wanted} is null. */
    private void run(Class<?> tests, Set<String> wanted, Events events) throws ClassNotFoundException {
        events.open(tests);
        try {
            Runner runner = Request.aClass(tests).getRunner();
            if (wanted != null || !suite.all("includeName").isEmpty() || !suite.all("excludeName").isEmpty()) {
                new Wanted(wanted).apply(runner);
            }
            if (wanted == null && !(suite.all("includeTag").isEmpty() && suite.all("excludeTag").isEmpty())) {
                CategoryFilter.categoryFilter(true, categories("includeTag"), true, categories("excludeTag")).apply(runner);
            }
            RunNotifier notifier = new RunNotifier();
            notifier.addListener(new Listener(tests.getName(), events));
            runner.run(notifier);
        } catch (NoTestsRemainException filteredOut) {
            return;
        } finally {
            events.close(tests);
        }
    }

    private Set<Class<?>> categories(String key) throws ClassNotFoundException {
        Set<Class<?>> categories = new HashSet<>();
        for (String list : suite.all(key)) {
            for (String name : list.split(",")) {
                categories.add(Class.forName(name.trim()));
            }
        }
        return categories;
    }

    private final class Wanted extends Filter {
        private final Set<String> wanted;

        Wanted(Set<String> wanted) {
            this.wanted = wanted;
        }

        @Override
        public boolean shouldRun(Description test) {
            for (Description child : test.getChildren()) {
                if (shouldRun(child)) {
                    return true;
                }
            }
            return test.isTest() && (wanted != null ? wanted.contains(test.getDisplayName()) : names.admits(test.getClassName(), test.getMethodName()));
        }

        @Override
        public String describe() {
            return "the tests of this trial";
        }
    }

    private static final class Listener extends RunListener {
        private final String className;
        private final Events events;

        Listener(String className, Events events) {
            this.className = className;
            this.events = events;
        }

        private String key(Description test) {
            return className + "\t" + test.getDisplayName();
        }

        @Override
        public void testStarted(Description test) {
            events.begin(key(test));
        }

        @Override
        public void testFinished(Description test) {
            events.end(key(test));
        }

        @Override
        public void testFailure(Failure failure) {
            Description test = failure.getDescription();
            boolean inTest = test.getMethodName() != null;
            events.fail(inTest ? key(test) : "", inTest ? Names.of(test.getClassName(), test.getMethodName()) : className, failure.getException());
        }
    }
}
