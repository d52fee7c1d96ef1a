package __mutandis;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Shows a value without running any of the project's code, such as a {@code toString} or an iterator. */
final class Shower {
    private static final Pattern PLAIN = Pattern.compile("java\\.(lang\\.(Boolean|Byte|Short|Integer|Long|Float|Double|Class)|math\\..*|time\\..*|util\\.(UUID|Locale))");
    /** These hold their items themselves. A view or a wrapper may ask a collection of the project's. */
    private static final Pattern HOLDER = Pattern.compile(
        "java\\.util\\.(ArrayList|LinkedList|ArrayDeque|(Linked)?Hash(Map|Set)|Tree(Map|Set)|Properties|Arrays\\$ArrayList|ImmutableCollections.*|Collections\\$(Empty|Singleton).*)|kotlin\\.collections\\.Empty.*");
    private static final int DEEPEST = 4;

    private int room = 300;
    private boolean isWhole = true;

    /** Whether what was shown tells the value from any other. */
    boolean isWhole() {
        return isWhole;
    }

    String show(Object value) {
        try {
            return show(value, 0);
        } catch (RuntimeException | ReflectiveOperationException | LinkageError changedOrClosed) {
            return closed(value);
        }
    }

    private String closed(Object value) {
        isWhole = false;
        return "<" + nameOf(value.getClass()) + ">";
    }

    /** A lambda's name holds an address. */
    private static String nameOf(Class<?> type) {
        return type.isSynthetic() ? "lambda" : type.getName().replaceAll(".*[.$](?=\\D)", "");
    }

    private String show(Object value, int depth) throws ReflectiveOperationException {
        room--;
        if (value == null || PLAIN.matcher(value.getClass().getName()).matches()) {
            return String.valueOf(value);
        } else if (value instanceof String || value instanceof StringBuilder || value instanceof StringBuffer || value instanceof Character) {
            String quote = value instanceof Character ? "'" : "\"";
            return quote + value.toString().replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t").replace("\0", "\\0") + quote;
        } else if (value instanceof Enum) {
            return ((Enum<?>) value).name();
        } else if (room < 0 || depth > DEEPEST) {
            return closed(value);
        }
        List<String> parts = new ArrayList<>();
        Class<?> type = value.getClass();
        if (value instanceof Optional) {
            return "Optional[" + show(((Optional<?>) value).orElse(null), depth + 1) + "]";
        } else if (HOLDER.matcher(type.getName()).matches() && value instanceof Map) {
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                if (hasRoom()) {
                    parts.add(show(entry.getKey(), depth + 1) + "=" + show(entry.getValue(), depth + 1));
                }
            }
            return "{" + String.join(", ", parts) + "}";
        } else if (type.isArray() || HOLDER.matcher(type.getName()).matches() && value instanceof Collection) {
            Object items = type.isArray() ? value : ((Collection<?>) value).toArray();
            for (int at = 0; at < Array.getLength(items) && hasRoom(); at++) {
                parts.add(show(Array.get(items, at), depth + 1));
            }
            return parts.toString();
        }
        for (Class<?> owner = type; owner != Object.class; owner = owner.getSuperclass()) {
            if (owner.getClassLoader() == null || owner.isSynthetic()) {
                isWhole &= owner.getName().equals("java.lang.Record");
                break;
            }
            for (Field field : owner.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && !field.isSynthetic()) {
                    field.setAccessible(true);
                    parts.add(field.getName() + "=" + show(field.get(value), depth + 1));
                }
            }
        }
        return parts.isEmpty() ? closed(value) : nameOf(type) + "(" + String.join(", ", parts) + ")";
    }

    private boolean hasRoom() {
        isWhole &= room > 0;
        return room > 0;
    }
}
