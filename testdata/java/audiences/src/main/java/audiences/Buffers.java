package audiences;

/** Each mutant wants more memory than a warm JVM has, and less than the build allows. */
final class Buffers {
    static byte[] unchecked(int size) {
        return new byte[size - 280_000_000];
    }

    static byte[] optional(int size) {
        return new byte[size - 280_000_000];
    }
}
