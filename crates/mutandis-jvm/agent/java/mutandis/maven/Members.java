package mutandis.maven;

import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** Reaches into the mojos of plugins whose classes an extension cannot be compiled against. */
final class Members {
    private Members() {}

    /** Null if this version of the plugin has no such field. */
    private static Field field(Object mojo, String name) {
        for (Class<?> owner = mojo.getClass(); owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        return null;
    }

    static Object get(Object mojo, String name) throws IllegalAccessException {
        Field field = field(mojo, name);
        return field == null ? null : field.get(mojo);
    }

    static void setIfPresent(Object mojo, String name, Object value) throws IllegalAccessException {
        Field field = field(mojo, name);
        if (field != null && (field.getType().isPrimitive() || field.getType().isInstance(value))) {
            field.set(mojo, value);
        }
    }

    static Object call(Object target, String name, Object... arguments) throws ReflectiveOperationException {
        for (Class<?> owner = target.getClass(); owner != null; owner = owner.getSuperclass()) {
            for (Method method : owner.getDeclaredMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                    method.setAccessible(true);
                    return method.invoke(target, arguments);
                }
            }
        }
        throw new NoSuchMethodException(target.getClass().getName() + "." + name);
    }
}
