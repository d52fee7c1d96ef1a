package squares;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class TableTest {
    @Test
    void holdsTheSquare() throws Exception {
        String output = Files.exists(Path.of("pom.xml")) ? "target" : "build";
        assertEquals("9, side * side", Files.readString(Path.of(output, "table.txt")));
        assertEquals(8, Table.twice(4));
    }
}
