package audiences;

/** A test names these in strings, so their mutants are compiled alone. */
final class Constants {
    static final int UNCHECKED = 2 * 3;
    static final int INLINED = 2 * 4;
    static final int REFLECTED = 2 * 5;
    static final int ANNOTATED = 2 * 6;
}
