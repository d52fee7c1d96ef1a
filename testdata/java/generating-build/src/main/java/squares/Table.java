package squares;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

public class Table {
    /** The build runs this, and no test does. */
    public static void main(String[] arguments) throws IOException {
        String formula = Files.readString(Path.of(arguments[1])).split("return |;")[2];
        Files.writeString(Path.of(arguments[arguments.length - 2]), String.format("%d, %s", square(3), formula));
    }

    static int square(int n) {
        return n * n;
    }

    static int twice(int n) {
        return n * 2;
    }
}
