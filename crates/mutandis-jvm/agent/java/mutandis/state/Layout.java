package mutandis.state;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** How the objects of one class are compared. */
final class Layout {
    /** The collections whose inner parts depend on their history, or on addresses, more than a program can tell. */
    private static final List<String> COLLECTIONS = Arrays.asList("java.util.ArrayList", "java.util.ArrayDeque", "java.util.HashMap",
            "java.util.LinkedHashMap", "java.util.IdentityHashMap", "java.util.Hashtable", "java.util.concurrent.ConcurrentHashMap");
    /** Other cells stand for the fields of these, or they only say where a mock was called. */
    private static final Pattern HIDDEN_AND_COMPARED = Pattern.compile("java\\.lang\\.(Enum|ThreadLocal)|java\\.util\\.(Timer|concurrent\\..*Pool.*)|org\\.mockito\\..*");
    private static boolean knowsPassedOverClasses;
    private static final Map<Class<?>, Layout> KNOWN = new HashMap<>();

    final boolean isValue;
    final boolean isCollection;
    /** Whether its objects are the entries or the counters inside such a collection. */
    final boolean isPart;
    private final long digest;
    /** Whether its objects may differ in fields that are not read. */
    private boolean hidesFields;
    final Slot[] slots;

    private Layout(Class<?> type) {
        String name = type.getName();
        isValue = Values.isValueType(type);
        isCollection = COLLECTIONS.contains(name);
        isPart = name.indexOf('$') > 0 && COLLECTIONS.contains(name.substring(0, name.indexOf('$'))) && name.matches(".*\\$(\\w*Node|Entry|TreeBin|CounterCell)");
        digest = Values.digestOfName(type);
        List<Slot> found = new ArrayList<>();
        for (Class<?> declarer = type; !isValue && declarer != null; declarer = declarer.getSuperclass()) {
            if (!Owners.isOpaque(declarer)) {
                fieldsOf(declarer, false).forEach(field -> found.add(new Slot(field)));
            } else {
                hidesFields |= !HIDDEN_AND_COMPARED.matcher(declarer.getName()).matches();
            }
        }
        slots = found.toArray(new Slot[0]);
    }

    static Layout of(Class<?> type) {
        Layout layout = KNOWN.get(type);
        if (layout == null) {
            layout = new Layout(type);
            KNOWN.put(type, layout);
            knowsPassedOverClasses |= Owners.isPassedOver(type.getClassLoader());
        }
        return layout;
    }

    /** Lets classes go that a reloaded trial has made. */
    static void forgetPassedOverClasses() {
        if (knowsPassedOverClasses) {
            KNOWN.keySet().removeIf(type -> Owners.isPassedOver(type.getClassLoader()));
            knowsPassedOverClasses = false;
        }
    }

    /** For what an object's cell does not show. One whose fields are not read is the same as no other. */
    long digestOf(Object object) {
        long name = object instanceof Enum ? Values.digestOfText(((Enum<?>) object).name()) : 0;
        return Values.mix(digest, hidesFields ? System.identityHashCode(object) : name);
    }

    /** The static fields of a class that count, or its other ones. */
    static List<DeclaredField> fieldsOf(Class<?> type, boolean statics) {
        List<DeclaredField> fields = DeclaredField.allOf(type);
        fields.removeIf(field -> field.isStatic() != statics || Owners.isLazy(field));
        // The array of an enum's constants comes last, so that each constant is named by its own field.
        fields.sort(Comparator.comparing(DeclaredField::isSynthetic).thenComparing(field -> field.name));
        return fields;
    }
}
