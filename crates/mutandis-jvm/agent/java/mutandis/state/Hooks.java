package mutandis.state;

/** What the code that {@link StateAgent} adds calls. */
public final class Hooks {
    private static final Channel[] CHANNELS = Channel.values();
    private static final int WRITING_FLAGS = 3;
    private static final int WRITING_MODE = 2;

    static volatile SharedState state;

    private Hooks() {}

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

    /** {@code number} is the argument after the subject, if that is an int. */
    public static void use(Object subject, int number, int ordinal) {
        SharedState watching = state;
        Channel channel = CHANNELS[ordinal];
        boolean isHarmless = channel == Channel.OPENED_FILE && (number & WRITING_FLAGS) == 0
                || channel == Channel.RANDOM_ACCESS_FILE && (number & WRITING_MODE) == 0
                || channel == Channel.PROPERTY && !Settings.ZONE_PROPERTY.equals(subject);
        if (watching != null && !isHarmless) {
            watching.use(channel, subject);
        }
    }
}
