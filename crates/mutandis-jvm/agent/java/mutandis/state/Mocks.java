package mutandis.state;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What Mockito keeps for the tests, as opposed to its caches: each mock's stubs and calls, and the classes that are mocked. */
final class Mocks {
    private final Class<?> util;
    private final Method isMock;
    private final Method handler;

    /** {@code util} is Mockito's {@code MockUtil}, which is about to make a mock. */
    Mocks(Class<?> util, Heap heap) throws ReflectiveOperationException {
        this.util = util;
        isMock = util.getMethod("isMock", Object.class);
        handler = util.getMethod("getMockHandler", Object.class);
        List<Object> tables = new ArrayList<>();
        for (DeclaredField field : Layout.fieldsOf(util, true)) {
            if (field.name.matches("(?i)(default)?mockMaker")) {
                addTables(new Slot(field).read(Slot.baseOf(field)), tables);
            }
        }
        Thread tests = Thread.currentThread();
        heap.addSetting("mocked classes", "", new Cells.Probe(() -> mockedClasses(tables, tests), null));
    }

    private static void addTables(Object maker, List<Object> tables) {
        for (DeclaredField field : Layout.fieldsOf(maker.getClass(), false)) {
            if (field.name.matches("mockedStatics|mockedConstruction")) {
                tables.add(new Slot(field).read(maker));
            } else if (field.name.endsWith("elegateByteBuddyMockMaker")) {
                addTables(new Slot(field).read(maker), tables);
            }
        }
    }

    private static Object[] mockedClasses(List<Object> tables, Thread tests) {
        List<Object> mocked = new ArrayList<>();
        try {
            for (Object table : tables) {
                Map<?, ?> classes = (Map<?, ?>) table.getClass().getMethod("get", Thread.class).invoke(table, tests);
                if (classes != null) {
                    classes.forEach((type, handlers) -> mocked.addAll(java.util.Arrays.asList(type, handlers)));
                }
            }
        } catch (ReflectiveOperationException cause) {
            throw new IllegalStateException(cause);
        }
        return mocked.toArray();
    }

    /** A cell that leads to the stubs and calls of a mock. Null for any other object. */
    Cell partOf(Object object) {
        try {
            if (object.getClass().isArray() || !(Boolean) isMock.invoke(null, object)) {
                return null;
            }
            return new Cells.Probe(() -> handlerOf(object), null);
        } catch (ReflectiveOperationException cause) {
            throw new IllegalStateException(cause);
        }
    }

    /** A mock gets a new handler when it is reset, and has none once it is cleared. */
    private Object[] handlerOf(Object mock) {
        try {
            return new Object[] {handler.invoke(null, mock)};
        } catch (ReflectiveOperationException cleared) {
            return new Object[0];
        }
    }

    /** A test that has failed halfway through a stubbing would make the next one fail. */
    void forgetUnfinishedCalls() throws ReflectiveOperationException {
        Class<?> progress = Class.forName("org.mockito.internal.progress.ThreadSafeMockingProgress", true, util.getClassLoader());
        for (DeclaredField field : Layout.fieldsOf(progress, true)) {
            if (field.type == ThreadLocal.class) {
                ((ThreadLocal<?>) new Slot(field).read(Slot.baseOf(field))).remove();
            }
        }
    }
}
