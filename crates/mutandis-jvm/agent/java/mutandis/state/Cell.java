package mutandis.state;

/** One piece of shared state that is compared and put back as a whole: a static field, an object, a setting or a file. */
abstract class Cell {
    /** The static field or the setting through which a cell was first reached. */
    static final class Root {
        /** For a log. */
        final String name;
        /** The name of the class that declares the field. It is empty for a setting. */
        final String holder;
        final boolean isProjects;
        /** For a field, its name, a colon and its descriptor. For a setting, the name of the JDK's class that reads it. */
        final String reader;
        /** Whether it ends with the trial that has loaded its class. */
        boolean isReloaded;

        Root(String name, String holder, boolean isProjects, String reader) {
            this.name = name;
            this.holder = holder;
            this.isProjects = isProjects;
            this.reader = reader;
        }
    }

    Root root;
    /** Names it by the path on which it was first reached, and so is the same in each JVM. */
    long label;
    /** The collection that it is an inner part of, or else the cell itself. */
    Cell owner = this;
    /** For one thread's value of a thread-local variable, the cell of that variable. */
    Cell variable;
    /** Whether its object has contents that cannot be read, such as memory outside the heap, or it is a root that leads to one. */
    boolean hidesState;
    /** When it was first reached. That is zero if a class's initialiser made it, and for a root. */
    int epoch;
    /** In how many epochs it has changed, and the last of them. */
    int version;
    int changedIn;
    /** What {@link #read} gave at the last scan. */
    Object[] values;
    /** What {@link #contents} gave at the last scan, and before any test had changed it. */
    Object[] contents;
    Object[] original;

    abstract Object[] read();

    /** Whether {@link #read} would give {@link #values} again. */
    boolean isUnchanged() {
        return Values.areSame(read(), values);
    }

    /** How many elements or characters a scan must compare for it, if that may be many. */
    int length() {
        return 0;
    }

    /** What a program can tell of it. A collection gives its elements, and not its inner parts. */
    Object[] contents(Heap heap) {
        return values;
    }

    /** Those of its values that the record follows. */
    final Object[] followed() {
        return hidesState ? new Object[0] : values;
    }

    /** Whether the objects among its contents are shared state too. */
    boolean leadsOn() {
        return true;
    }

    /** Whether {@link #write} can bring back these earlier values. */
    boolean canWrite(Object[] earlier) {
        return true;
    }

    abstract void write(Object[] earlier);
}
