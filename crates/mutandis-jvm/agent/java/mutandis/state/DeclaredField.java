package mutandis.state;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A field of a class. Reflection lists none of a class's fields if the type of one is missing, as that of an optional
 * library may be. They then come from the class file.
 */
final class DeclaredField {
    private static final int SYNTHETIC = 0x1000;

    final Class<?> declarer;
    final String name;
    /** Its name and its descriptor. */
    final String key;
    /** It is {@code Object} for a reference whose type has not been loaded. */
    final Class<?> type;
    /** It is null for a field from a class file. */
    final Field reflected;
    private final int flags;

    DeclaredField(Field field) {
        declarer = field.getDeclaringClass();
        name = field.getName();
        key = Uses.keyOf(field);
        type = field.getType();
        reflected = field;
        flags = field.getModifiers();
    }

    private DeclaredField(Class<?> declarer, ClassFile.Member member) {
        Class<?>[] types = {Object.class, boolean.class, byte.class, char.class, short.class, int.class, float.class, long.class, double.class};
        this.declarer = declarer;
        name = member.name();
        key = name + ":" + member.descriptor();
        type = types["ZBCSIFJD".indexOf(member.descriptor().charAt(0)) + 1];
        reflected = null;
        flags = member.flags();
    }

    static List<DeclaredField> allOf(Class<?> type) {
        List<DeclaredField> fields = new ArrayList<>();
        try {
            for (Field field : type.getDeclaredFields()) {
                fields.add(new DeclaredField(field));
            }
        } catch (LinkageError missing) {
            // Such a field is found by its name alone, which an obfuscator may give to several.
            Set<String> names = new HashSet<>();
            for (ClassFile.Member member : new ClassFile(fileOf(type, missing)).fields) {
                if (!names.add(member.name())) {
                    throw missing;
                }
                fields.add(new DeclaredField(type, member));
            }
        }
        return fields;
    }

    private static byte[] fileOf(Class<?> type, LinkageError otherwise) {
        try (InputStream file = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            byte[] buffer = new byte[8192];
            for (int count; (count = file.read(buffer)) >= 0; ) {
                bytes.write(buffer, 0, count);
            }
            return bytes.toByteArray();
        } catch (IOException | NullPointerException absent) {
            throw otherwise;
        }
    }

    boolean isStatic() {
        return Modifier.isStatic(flags);
    }

    boolean isFinal() {
        return Modifier.isFinal(flags);
    }

    boolean isSynthetic() {
        return (flags & SYNTHETIC) != 0;
    }
}
