package squares;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

public class Table {
    /** The build runs this, and no test does. */
    public static void main(String[] arguments) throws IOException {
        Files.writeString(Path.of(arguments[arguments.length - 1]), String.valueOf(square(3)));
    }

    static int square(int n) {
        return n * n;
    }

    static int twice(int n) {
        return n * 2;
    }
}
