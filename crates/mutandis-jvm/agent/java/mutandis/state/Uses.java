package mutandis.state;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * Which classes and static fields the running code uses. Each method that matters has a number, and sets its flag when it is
 * entered. It then counts as using all that its bytecode names, so a loop inside it pays nothing.
 */
public final class Uses {
    private static final int MOST_USES = 1 << 20;
    static final boolean[] FLAGS = new boolean[MOST_USES];

    /** What a method, or one kind of reflection, may use. */
    public static final class Use {
        /** The names of its own class, and of those whose fields it names. */
        public final Set<String> classes = new HashSet<>();
        /** The static fields that it reads, each as its name, a colon and its descriptor. */
        final Set<String> fields = new HashSet<>();
        /** Whether it may read any static field of its classes. */
        boolean readsAll;
        /** Whether it is a method of the project. */
        boolean isProjects;
        /** The name of its class, unless a reloaded trial has loaded that. */
        String lastingClass;
        /** Whether the JDK may call it once and keep the result, which is then seen to be used in another way. */
        public boolean isCachedInSight;
    }

    /** A class of the project or its tests. */
    public static final class ProjectClass {
        /** The name of its source file, without a folder. It is empty if the compiler has not recorded that. */
        public final String source;
        public final List<String> supertypes;

        ProjectClass(String source, List<String> supertypes) {
            this.source = source;
            this.supertypes = supertypes;
        }
    }

    /** In place of a class: another process has run, and may have used any. */
    public static final String ANY_CLASS = "*";

    private static final List<Use> USES = new ArrayList<>();
    private static final Map<String, Integer> REFLECTIONS = new ConcurrentHashMap<>();
    private static final Map<String, ProjectClass> PROJECT = new HashMap<>();
    private static final Set<String> EXPOSED = new HashSet<>();
    private static BitSet all = new BitSet();
    private static BitSet outsideInitialisers = new BitSet();
    private static BitSet sinceMark = new BitSet();
    private static volatile boolean isBlind;

    private Uses() {}

    /** Gives its number. */
    static synchronized int add(Use use) {
        if (USES.size() == MOST_USES) {
            throw new IllegalStateException("there are too many methods");
        }
        USES.add(use);
        return USES.size() - 1;
    }

    public static synchronized Use get(int number) {
        return USES.get(number);
    }

    static synchronized void addProjectClass(String name, ProjectClass type) {
        ProjectClass twin = PROJECT.put(name, type);
        if (twin != null && !(twin.source.equals(type.source) && twin.supertypes.equals(type.supertypes))) {
            goBlind();
        }
    }

    public static synchronized Map<String, ProjectClass> projectClasses() {
        return new HashMap<>(PROJECT);
    }

    /** Some of the project's code may run without a flag being set. */
    static void goBlind() {
        isBlind = true;
    }

    public static boolean isBlind() {
        return isBlind;
    }

    static void noteField(Field field) {
        noteReflection(field.getDeclaringClass(), keyOf(field));
    }

    static String keyOf(Field field) {
        String descriptor = java.lang.reflect.Array.newInstance(field.getType(), 0).getClass().getName().substring(1).replace('.', '/');
        return field.getName() + ":" + descriptor;
    }

    /** {@code field} is empty for the class as a whole. */
    static void noteReflection(Class<?> type, String field) {
        note(type.getName(), field, Owners.isReloaded(type.getClassLoader()));
    }

    static void noteOtherProcess() {
        note(ANY_CLASS, "", false);
    }

    private static void note(String className, String field, boolean isReloaded) {
        String key = className.concat(field).concat(isReloaded ? " reloaded" : "");
        Integer number = REFLECTIONS.get(key);
        if (number == null) {
            Use use = new Use();
            use.classes.add(className);
            use.fields.addAll(field.isEmpty() ? Collections.<String>emptySet() : Collections.singleton(field));
            use.readsAll = field.isEmpty();
            use.lastingClass = isReloaded ? null : className;
            number = add(use);
            REFLECTIONS.put(key, number);
        }
        FLAGS[number] = true;
    }

    /** Code has a handle for a static field of this class, through which it can read that field unseen. */
    static synchronized void expose(Class<?> type) {
        if (type != null && EXPOSED.add(type.getName())) {
            expose(type.getSuperclass());
            for (Class<?> parent : type.getInterfaces()) {
                expose(parent);
            }
        }
    }

    public static synchronized Set<String> exposedClasses() {
        return new HashSet<>(EXPOSED);
    }

    /** Moves the flags that are set to each of {@code initialisers}, which are those that are running. */
    static synchronized void collect(Collection<BitSet> initialisers) {
        for (int number = 0, count = USES.size(); number < count; number++) {
            if (FLAGS[number]) {
                FLAGS[number] = false;
                all.set(number);
                sinceMark.set(number);
                if (initialisers.isEmpty()) {
                    outsideInitialisers.set(number);
                }
                for (BitSet uses : initialisers) {
                    uses.set(number);
                }
            }
        }
    }

    /** The uses that have been collected since the last call, whatever {@link #take} has taken. */
    static synchronized BitSet takeSinceMark() {
        BitSet taken = sinceMark;
        sinceMark = new BitSet();
        return taken;
    }

    /** Tells the static fields that these uses may have read. */
    static Predicate<Cell.Root> readBy(BitSet uses) {
        Set<String> fields = new HashSet<>();
        Set<String> classes = exposedClasses();
        uses.stream().mapToObj(Uses::get).forEach(use -> {
            fields.addAll(use.fields);
            classes.addAll(use.readsAll ? use.classes : Collections.emptySet());
        });
        return root -> fields.contains(root.reader) || classes.contains(root.holder);
    }

    /** The uses that have been collected since the last call: all, and those outside any initialiser. */
    static synchronized BitSet[] take() {
        BitSet[] taken = {all, outsideInitialisers};
        all = new BitSet();
        outsideInitialisers = new BitSet();
        return taken;
    }
}
