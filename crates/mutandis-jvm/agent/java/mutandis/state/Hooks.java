package mutandis.state;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;

/** What the code that {@link StateAgent} adds calls. */
public final class Hooks {
    private static final Channel[] CHANNELS = Channel.values();
    private static final int WRITING_FLAGS = 3;
    private static final int WRITING_MODE = 2;

    static volatile SharedState state;
    /** Whether any class that is loaded, apart from the frameworks' own, names the root of JUnit 5's contexts. */
    static volatile boolean mayAskForTheRoot;
    private static volatile boolean skipsTests;

    private static final class Skipped extends RuntimeException {
        private static final long serialVersionUID = 1;

        Skipped() {
            super("Mutandis already knows the result of this trial", null, false, false);
        }
    }

    private Hooks() {}

    /** The JUnit Platform has no way to stop a launch. While this is set, each test or case fails before any of its code runs. */
    public static void skipTests(boolean skips) {
        skipsTests = skips;
    }

    public static void beginInitialiser(Class<?> type) {
        SharedState watching = state;
        if (watching != null) {
            watching.beginInitialiser(type);
        }
    }

    public static void endInitialiser(Class<?> type) {
        SharedState watching = state;
        if (watching != null) {
            watching.endInitialiser(type);
        }
    }

    /** Called at the start of a method, with its number in {@link Uses}. */
    public static void enter(int use) {
        Uses.FLAGS[use] = true;
    }

    /** {@code number} is the argument after the subject, if that is an int. */
    public static void use(Object subject, int number, int ordinal) {
        SharedState watching = state;
        Channel channel = CHANNELS[ordinal];
        boolean isHarmless = channel == Channel.OPENED_FILE && (number & WRITING_FLAGS) == 0
                || channel == Channel.RANDOM_ACCESS_FILE && (number & WRITING_MODE) == 0
                || channel == Channel.ROOT_CONTEXT && !mayAskForTheRoot
                || channel == Channel.PROPERTY && !Settings.ZONE_PROPERTY.equals(subject);
        if (channel == Channel.NEXT_TEST && skipsTests) {
            throw new Skipped();
        } else if (watching == null || isHarmless || channel == Channel.NEXT_TEST) {
            return;
        } else if (channel == Channel.SOCKET_USE && !watching.awaitsASocketsUse()) {
            return;
        } else if (channel == Channel.READ_SETTING || channel == Channel.READ_PROPERTY || channel == Channel.READ_FILE) {
            watching.noteRead(channel, subject);
        } else if (channel == Channel.REFLECTED_FIELD || channel == Channel.ENUM_CONSTANTS || channel == Channel.FIELD_HANDLE) {
            noteReflection(watching, channel, subject);
        } else {
            watching.use(channel == Channel.ROOT_CONTEXT ? Channel.LAUNCH_STORE : channel, subject);
        }
    }

    private static void noteReflection(SharedState watching, Channel channel, Object subject) {
        if (subject == null || subject instanceof Field && !Modifier.isStatic(((Field) subject).getModifiers())) {
            return;
        }
        Class<?> type = subject instanceof Field ? ((Field) subject).getDeclaringClass() : (Class<?>) subject;
        if (Owners.isJdk(type.getClassLoader()) || watching.isComparing()) {
            return;
        } else if (channel == Channel.FIELD_HANDLE) {
            Uses.expose(type);
        } else if (channel == Channel.REFLECTED_FIELD) {
            Uses.noteField((Field) subject);
        } else {
            Uses.noteReflection(type, "");
        }
    }
}
