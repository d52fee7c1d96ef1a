package mutandis.state;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;

/** A field, which is read and written through {@code Unsafe}. That runs no code of its class, and no module can forbid it. */
final class Slot {
    private static final Object UNSAFE = unsafe();
    private static final String REFERENCE = has("getReference") ? "Reference" : "Object";
    private static final MethodHandle GET_REFERENCE = handle("get" + REFERENCE, Object.class, long.class);
    private static final MethodHandle GET_LONG = handle("getLong", Object.class, long.class);
    private static final MethodHandle GET_INT = handle("getInt", Object.class, long.class);
    private static final MethodHandle GET_SHORT = handle("getShort", Object.class, long.class);
    private static final MethodHandle GET_BYTE = handle("getByte", Object.class, long.class);

    private final long offset;
    /** In bytes, and zero for a reference. */
    private final int width;

    Slot(DeclaredField field) {
        offset = (Long) (field.reflected == null ? call("objectFieldOffset", field.declarer, field.name)
                : call(field.isStatic() ? "staticFieldOffset" : "objectFieldOffset", field.reflected));
        Class<?> type = field.type;
        if (!type.isPrimitive()) {
            width = 0;
        } else if (type == long.class || type == double.class) {
            width = 8;
        } else {
            width = type == int.class || type == float.class ? 4 : type == short.class || type == char.class ? 2 : 1;
        }
    }

    static Slot of(String className, String field) {
        try {
            return new Slot(new DeclaredField(Class.forName(className, false, null).getDeclaredField(field)));
        } catch (ReflectiveOperationException missing) {
            throw new IllegalStateException(missing);
        }
    }

    /** The object that holds a static field. */
    static Object baseOf(DeclaredField field) {
        return field.reflected == null ? field.declarer : call("staticFieldBase", field.reflected);
    }

    /** The value that the field has before any code sets it. */
    Object zero() {
        return width == 0 ? null : (Object) 0L;
    }

    /** A primitive comes as a {@code Long} with its bits. */
    Object read(Object holder) {
        return width == 0 ? reference(holder) : (Object) bits(holder);
    }

    boolean holds(Object holder, Object value) {
        return width == 0 ? reference(holder) == value : bits(holder) == (Long) value;
    }

    private Object reference(Object holder) {
        try {
            return (Object) GET_REFERENCE.invokeExact(holder, offset);
        } catch (Throwable cause) {
            throw new IllegalStateException(cause);
        }
    }

    private long bits(Object holder) {
        try {
            switch (width) {
                case 8:
                    return (long) GET_LONG.invokeExact(holder, offset);
                case 4:
                    return (int) GET_INT.invokeExact(holder, offset);
                case 2:
                    return (short) GET_SHORT.invokeExact(holder, offset);
                default:
                    return (byte) GET_BYTE.invokeExact(holder, offset);
            }
        } catch (Throwable cause) {
            throw new IllegalStateException(cause);
        }
    }

    void write(Object holder, Object value) {
        if (holds(holder, value)) {
            return;
        }
        try {
            if (width == 0) {
                Writers.REFERENCES.invokeExact(holder, offset, value);
            } else if (width == 8) {
                Writers.LONGS.invokeExact(holder, offset, (long) (Long) value);
            } else if (width == 4) {
                Writers.INTS.invokeExact(holder, offset, ((Long) value).intValue());
            } else if (width == 2) {
                Writers.SHORTS.invokeExact(holder, offset, ((Long) value).shortValue());
            } else {
                Writers.BYTES.invokeExact(holder, offset, ((Long) value).byteValue());
            }
        } catch (Throwable cause) {
            throw new IllegalStateException(cause);
        }
    }

    /** Many JVMs never write, and need not make these. */
    private static final class Writers {
        static final MethodHandle REFERENCES = handle("put" + REFERENCE, Object.class, long.class, Object.class);
        static final MethodHandle LONGS = handle("putLong", Object.class, long.class, long.class);
        static final MethodHandle INTS = handle("putInt", Object.class, long.class, int.class);
        static final MethodHandle SHORTS = handle("putShort", Object.class, long.class, short.class);
        static final MethodHandle BYTES = handle("putByte", Object.class, long.class, byte.class);
    }

    /** The public one refuses the fields of records and lambdas, and newer JDKs warn of it. */
    private static Object unsafe() {
        try {
            if (!Owners.IS_JAVA_8) {
                return Class.forName("jdk.internal.misc.Unsafe").getMethod("getUnsafe").invoke(null);
            }
            Field only = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
            only.setAccessible(true);
            return only.get(null);
        } catch (ReflectiveOperationException cause) {
            throw new IllegalStateException(cause);
        }
    }

    private static boolean has(String getter) {
        try {
            return UNSAFE.getClass().getMethod(getter, Object.class, long.class) != null;
        } catch (NoSuchMethodException olderJdk) {
            return false;
        }
    }

    private static MethodHandle handle(String name, Class<?>... parameters) {
        try {
            return MethodHandles.lookup().unreflect(UNSAFE.getClass().getMethod(name, parameters)).bindTo(UNSAFE);
        } catch (ReflectiveOperationException cause) {
            throw new IllegalStateException(cause);
        }
    }

    private static Object call(String name, Object... arguments) {
        Class<?>[] types = new Class<?>[arguments.length];
        for (int at = 0; at < types.length; at++) {
            types[at] = arguments[at].getClass();
        }
        try {
            return UNSAFE.getClass().getMethod(name, types).invoke(UNSAFE, arguments);
        } catch (ReflectiveOperationException cause) {
            throw new IllegalStateException(cause);
        }
    }
}
