package mutandis.state;

import java.lang.reflect.Array;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.Pattern;

/** Objects that never change, and that are compared by what they say. */
final class Values {
    private static final Pattern NAMES = Pattern.compile(
            "java\\.lang\\.(String|Boolean|Byte|Character|Short|Integer|Long|Float|Double|Class|reflect\\.(Method|Field|Constructor))"
                    + "|java\\.math\\.(Big\\w+|MathContext)|java\\.time\\.(Local\\w+|Zone\\w+|Offset\\w+|Instant|Duration|Period|Year\\w*|MonthDay)"
                    + "|java\\.util\\.(Locale|UUID|regex\\.Pattern)|java\\.io\\.File|java\\.net\\.URI");
    private static final Pattern GENERATED_NUMBER = Pattern.compile("(\\$MockitoMock)\\$\\w+");

    /** A copy of an array of primitives. */
    static final class Primitives {
        final Object array;

        Primitives(Object source) {
            int length = Array.getLength(source);
            array = Array.newInstance(source.getClass().getComponentType(), length);
            System.arraycopy(source, 0, array, 0, length);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Primitives && Objects.deepEquals(array, ((Primitives) other).array);
        }

        @Override
        public int hashCode() {
            return Long.hashCode(digest());
        }

        long digest() {
            long digest = Array.getLength(array);
            if (array instanceof byte[]) {
                for (byte element : (byte[]) array) {
                    digest = mix(digest, element);
                }
                return digest;
            }
            for (int at = 0; at < Array.getLength(array); at++) {
                Object element = Array.get(array, at);
                boolean isWide = element instanceof Long || element instanceof Double;
                digest = mix(digest, !isWide ? element.hashCode() : element instanceof Long ? (Long) element : Double.doubleToLongBits((Double) element));
            }
            return digest;
        }
    }

    private Values() {}

    static boolean isValueType(Class<?> type) {
        boolean mayBeOne = Owners.isJdk(type.getClassLoader());
        return type == Primitives.class || mayBeOne && (NAMES.matcher(type.getName()).matches() || Path.class.isAssignableFrom(type) || Charset.class.isAssignableFrom(type));
    }

    static boolean isValue(Object object) {
        return object == null || object instanceof Long || object instanceof String || Layout.of(object.getClass()).isValue;
    }

    static boolean areSame(Object[] first, Object[] second) {
        if (first.length != second.length) {
            return false;
        }
        for (int at = 0; at < first.length; at++) {
            Object value = first[at];
            if (value != second[at] && (value == null || !isValue(value) || !isValue(second[at]) || !value.equals(second[at]))) {
                return false;
            }
        }
        return true;
    }

    static long digest(Object value) {
        if (value == null) {
            return 1;
        } else if (value instanceof Long) {
            return mix(2, (Long) value);
        } else if (value instanceof Primitives) {
            return ((Primitives) value).digest();
        }
        long kind = value instanceof Pattern ? ((Pattern) value).flags() : 0;
        return mix(mix(kind, digestOfText(value.getClass().getName())), digestOfText(value.toString()));
    }

    static long digestOfName(Class<?> type) {
        return digestOfText(GENERATED_NUMBER.matcher(type.getName()).replaceAll("$1"));
    }

    /** Each worker has its copy of the project in another folder. */
    static long digestOfText(String whole) {
        String text = whole.contains(Owners.home) ? whole.replace(Owners.home, "") : whole;
        long digest = text.length();
        for (int at = 0; at < text.length(); at++) {
            digest = mix(digest, text.charAt(at));
        }
        return digest;
    }

    static long mix(long digest, long value) {
        long mixed = (Long.rotateLeft(digest, 23) + 0x632be59bd9b4e019L ^ value) * 0x9e3779b97f4a7c15L;
        return (mixed ^ mixed >>> 32) * 0xd6e8feb86659fd93L;
    }
}
