package mutandis.replay;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;

/** Values as the search for a test sees them. Each is a form, a kind and a text; items follow their collection. */
final class Values {
    static final Object OMITTED = new Object();
    static final List<Class<?>> PRIMITIVES = Arrays.asList(boolean.class, char.class, byte.class, short.class, int.class, long.class, float.class, double.class);
    private static final int LONGEST_TEXT = 2000;
    private static final int MOST_ITEMS = 60;
    private static final int DEEPEST = 4;

    private Values() {}

    static Class<?> unboxed(Class<?> type) {
        return MethodType.methodType(type).unwrap().returnType();
    }

    static boolean isSendable(String text) {
        return text.length() <= LONGEST_TEXT && StandardCharsets.UTF_8.newEncoder().canEncode(text);
    }

    /** The class of a value, or for a library's collection its interface. */
    static Class<?> kindOf(Object value) {
        String name = value.getClass().getName();
        if ((name.startsWith("java.") || name.startsWith("kotlin.")) && !(value instanceof Properties)) {
            for (Class<?> plain : Arrays.asList(List.class, Set.class, Map.class)) {
                if (plain.isInstance(value)) {
                    return plain;
                }
            }
        }
        return value instanceof Enum ? ((Enum<?>) value).getDeclaringClass() : unboxed(value.getClass());
    }

    /** {@code made} has the number of the call that returned each known object. */
    static void encode(Object value, Map<Object, Integer> made, List<Object> fields, int depth) {
        if (value == null || value == OMITTED) {
            Collections.addAll(fields, value == null ? "null" : "omitted", "", "");
            return;
        }
        Class<?> kind = kindOf(value);
        String form = "object";
        Object text = value;
        List<Object> items = Collections.emptyList();
        if (kind.isPrimitive() || kind == String.class) {
            form = kind == boolean.class ? "boolean" : kind == float.class || kind == double.class ? "float" : value instanceof Number ? "integer"
                : !isSendable(value.toString()) ? "object" : kind == char.class ? "character" : "text";
        } else if ((text = nameOf(value)) != null) {
            form = "named";
        } else if ((text = made.get(value)) != null) {
            form = "made";
        } else if (depth < DEEPEST && (kind.isArray() || kind.isInterface()) && sizeOf(value) <= MOST_ITEMS) {
            items = itemsOf(value);
            form = kind == Map.class ? "pairs" : "items";
            text = items.size();
        }
        Collections.addAll(fields, form, kind.getTypeName(), form.equals("object") ? "" : text);
        for (Object item : items) {
            encode(item, made, fields, depth + 1);
        }
    }

    private static int sizeOf(Object value) {
        return value instanceof Map ? ((Map<?, ?>) value).size() : value instanceof Collection ? ((Collection<?>) value).size() : Array.getLength(value);
    }

    private static List<Object> itemsOf(Object value) {
        List<Object> items = new ArrayList<>();
        if (value instanceof Map) {
            ((Map<?, ?>) value).forEach((key, own) -> Collections.addAll(items, key, own));
        } else if (value instanceof Collection) {
            items.addAll((Collection<?>) value);
        } else {
            for (int at = 0; at < Array.getLength(value); at++) {
                items.add(Array.get(value, at));
            }
        }
        return items;
    }

    /** {@code class#field} for an enum's constant, a singleton or another public constant, and {@code class#class} for a class. */
    static String nameOf(Object value) {
        if (value instanceof Class) {
            return ((Class<?>) value).getCanonicalName() == null ? null : ((Class<?>) value).getTypeName() + "#class";
        }
        Class<?> type = value.getClass();
        for (Class<?> owner : Arrays.asList(type, type.getSuperclass(), type.getEnclosingClass())) {
            for (Field field : owner == null || owner.getName().startsWith("java.util.Collections") ? new ArrayList<Field>() : constantsOf(owner)) {
                if (field.getType().isInstance(value) && read(field) == value) {
                    return owner.getName() + "#" + field.getName();
                }
            }
        }
        return null;
    }

    static List<Field> constantsOf(Class<?> owner) {
        List<Field> constants = new ArrayList<>(Arrays.asList(owner.getFields()));
        constants.removeIf(field -> !Modifier.isStatic(field.getModifiers()) || !Modifier.isFinal(field.getModifiers()) || owner.getName().startsWith("kotlin."));
        return constants;
    }

    private static Object read(Field field) {
        try {
            field.setAccessible(true);
            return field.get(null);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError closed) {
            return null;
        }
    }

    static Class<?> load(String name) throws ClassNotFoundException {
        if (name.endsWith("[]")) {
            return Array.newInstance(load(name.substring(0, name.length() - 2)), 0).getClass();
        }
        for (Class<?> primitive : PRIMITIVES) {
            if (primitive.getName().equals(name)) {
                return primitive;
            }
        }
        return Class.forName(name, false, ClassLoader.getSystemClassLoader());
    }

    /** Throws if a number does not fit its kind, or an earlier call has no result. */
    static Object decode(Iterator<String> fields, List<Object> results) throws ReflectiveOperationException {
        String form = fields.next();
        String kind = fields.next();
        String text = fields.next();
        switch (form) {
            case "null":
                return null;
            case "omitted":
                return OMITTED;
            case "text":
                return text.intern();
            case "character":
                return text.length() == 1 ? text.charAt(0) : fail();
            case "made":
                return results.get(Integer.parseInt(text)) != null ? results.get(Integer.parseInt(text)) : fail();
            case "named":
                String[] parts = text.split("#");
                return parts[1].equals("class") ? load(parts[0]) : read(load(parts[0]).getField(parts[1]));
            case "items":
            case "pairs":
                List<Object> items = new ArrayList<>();
                while (items.size() < Integer.parseInt(text)) {
                    items.add(decode(fields, results));
                }
                return collect(load(kind), items);
            default:
                return MethodType.methodType(load(kind)).wrap().returnType().getMethod("valueOf", String.class).invoke(null, text);
        }
    }

    private static Object fail() {
        throw new IllegalArgumentException();
    }

    private static Object collect(Class<?> kind, List<Object> items) {
        if (kind == Map.class) {
            Map<Object, Object> map = new LinkedHashMap<>();
            for (int at = 0; at < items.size(); at += 2) {
                map.put(items.get(at), items.get(at + 1));
            }
            return Collections.unmodifiableMap(map);
        } else if (!kind.isArray()) {
            return kind == Set.class ? new LinkedHashSet<>(items) : new ArrayList<>(items);
        }
        Object array = Array.newInstance(kind.getComponentType(), items.size());
        for (int at = 0; at < items.size(); at++) {
            Array.set(array, at, items.get(at));
        }
        return array;
    }
}
