package mutandis.worker;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.Set;
import junit.framework.AssertionFailedError;
import junit.framework.Test;
import junit.framework.TestCase;
import junit.framework.TestResult;
import junit.framework.TestSuite;
import mutandis.wire.Message;

/** JUnit 3, in a project that has no later one. Its keys are like those of JUnit 4. */
final class JUnit3 implements Framework {
    private final Names names;

    JUnit3(Message suite) {
        names = new Names(suite);
    }

    @Override
    public void runClasses(List<Class<?>> classes, Events events) throws ReflectiveOperationException {
        for (Class<?> candidate : classes) {
            if (!Modifier.isAbstract(candidate.getModifiers())) {
                run(candidate, null, events);
            }
        }
    }

    @Override
    public void runKeys(List<String> keys, ClassLoader loader, Events events) throws ReflectiveOperationException {
        for (Map.Entry<String, Set<String>> entry : Names.byClass(keys).entrySet()) {
            run(Class.forName(entry.getKey(), false, loader), entry.getValue(), events);
        }
    }

    private static Test testsOf(Class<?> holder) throws ReflectiveOperationException {
        boolean hasTests = false;
        for (Method method : holder.getMethods()) {
            boolean isPlain = method.getParameterCount() == 0;
            if (isPlain && method.getName().equals("suite") && Modifier.isStatic(method.getModifiers())) {
                return (Test) method.invoke(null);
            }
            hasTests |= isPlain && method.getName().startsWith("test");
        }
        if (hasTests && !TestCase.class.isAssignableFrom(holder)) {
            throw new UnsupportedOperationException("only Surefire can run " + holder + ", which is no TestCase");
        }
        return hasTests ? new TestSuite(holder) : new TestSuite();
    }

    /** All of the class's tests run when {@code wanted} is null. */
    private void run(Class<?> holder, Set<String> wanted, Events events) throws ReflectiveOperationException {
        events.open(holder);
        try {
            testsOf(holder).run(new TestResult() {
                private String running = "";

                @Override
                protected void run(TestCase test) {
                    String description = test.getName() + "(" + test.getClass().getName() + ")";
                    if (wanted != null ? wanted.contains(description) : names.admits(test.getClass().getName(), test.getName())) {
                        running = holder.getName() + "\t" + description;
                        events.begin(running);
                        super.run(test);
                        events.end(running);
                        running = "";
                    }
                }

                @Override
                public boolean shouldStop() {
                    return !events.wantsMore();
                }

                @Override
                public void addError(Test test, Throwable cause) {
                    boolean inTest = test instanceof TestCase && !running.isEmpty();
                    events.fail(running, inTest ? Names.of(test.getClass().getName(), ((TestCase) test).getName()) : holder.getName(), cause);
                }

                @Override
                public void addFailure(Test test, AssertionFailedError cause) {
                    addError(test, cause);
                }
            });
        } finally {
            events.close(holder);
        }
    }
}
